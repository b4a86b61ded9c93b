package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
)

// A monitor is one owner's holds on one key.
type monitor struct {
	lease *lease
	lines *lines
	key   string

	// busy orders the notifications, and the starts of waits, of goroutines
	// that share the owner.
	busy sync.Mutex

	mu    sync.Mutex
	holds int
	token int64
	place *place // nil during a wait
}

// enter waits for key, and returns a monitor with one hold. ctx must end with s.
func enter(ctx context.Context, s *lease, ls *lines, key string, mode mode) (*monitor, error) {
	lagging, cancel := s.following(ctx, s.grace)
	defer cancel()
	p := ls.join(key)
	err := p.advance(ctx, mode)
	if err == nil {
		err = p.win(ctx, lagging, s, mode)
	}
	if err == nil {
		p.entry.sections++
		return &monitor{lease: s, lines: ls, key: key, holds: 1, token: p.entry.token, place: p}, nil
	}

	queued := p.entry != nil && p.entry.created != 0
	p.leave(lagging)
	if err == ErrBusy || isRefusal(err) && !errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return nil, err
	}
	err = s.explain(ctx, lagging, err)
	if errors.Is(err, ErrLost) && !queued {
		err = earlyLoss{err}
	}
	return nil, err
}

// retain adds a hold, unless a wait has given them all up.
func (m *monitor) retain() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.place == nil {
		return false
	}
	m.holds++
	return true
}

// pin adds a hold that only keeps the monitor from being released, and so is
// fine during a wait.
func (m *monitor) pin() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.holds++
}

// release gives up a hold, and the key with the last one.
func (m *monitor) release(ctx context.Context) {
	m.mu.Lock()
	m.holds--
	last, p, token := m.holds == 0, m.place, m.token
	m.mu.Unlock()
	if !last {
		return
	}
	if e := p.entry; e != nil && e.holds() {
		e.token = max(e.token, token)
	}
	p.leave(ctx)
}

// raise makes the token at least floor, and returns it. Any revision at which we
// held the key will do, since the next holder's comes after our entry's removal.
func (m *monitor) raise(floor int64) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.token = max(m.token, floor)
	return m.token
}

// notify notifies the longest waiter, or all. The caller has pinned m.
func (m *monitor) notify(ctx context.Context, all bool) error {
	m.busy.Lock()
	defer m.busy.Unlock()
	m.mu.Lock()
	p := m.place
	m.mu.Unlock()
	if p == nil {
		return errNotHeld
	}
	if err := m.lease.err(); err != nil {
		return err
	}
	lagging, cancel := m.lease.following(ctx, m.lease.grace)
	defer cancel()
	notify := p.entry.notifyOne
	if all {
		notify = p.entry.notifyAll
	}
	if err := notify(lagging, m.lease.layout.waitSet(m.key)); err != nil {
		return m.lease.explain(ctx, lagging, err)
	}
	return nil
}

// wait gives up the key until a notification or the end of ctx, and takes it
// back. An error other than errNotHeld means that the lease has ended. The
// caller has pinned m.
func (m *monitor) wait(ctx context.Context) (notified bool, err error) {
	m.busy.Lock()
	m.mu.Lock()
	p := m.place
	m.place = nil
	m.mu.Unlock()
	m.busy.Unlock()
	if p == nil {
		return false, errNotHeld
	}

	s := m.lease
	var w waiter
	if err = s.err(); err == nil {
		w, err = p.entry.becomeWaiter(s.layout.waitSet(m.key))
	}
	if err == nil {
		p.entry = nil
		p.leave(s.ctx)
		notified, err = w.await(ctx)
		m.loseIf(err)
		// Even with the key lost, the rest of the section must exclude the
		// process's other sections.
		p = m.lines.join(m.key)
		if localErr := p.advance(context.Background(), blocking); localErr != nil {
			panic(localErr) // a hold that no goroutine owns is never a deadlock's victim
		}
		if err = p.win(s.ctx, s.ctx, s, blocking); err == nil {
			p.entry.sections++
			err = w.finish(p.entry, notified)
		}
	}
	m.loseIf(err)

	m.mu.Lock()
	defer m.mu.Unlock()
	m.place = p
	if err := s.err(); err != nil {
		return false, err
	}
	m.token = p.entry.token
	return notified, nil
}

// loseIf ends the lease if a wait has failed, since its section can't go on
// without the key.
func (m *monitor) loseIf(err error) {
	if err != nil {
		m.lease.end(fmt.Errorf("%w: waiting on %q: %v", ErrLost, m.key, err))
	}
}
