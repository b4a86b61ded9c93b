package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/petermattis/goid"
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

	mu       sync.Mutex
	holds    int
	sections []*section // those that count on the key
	token    int64
	yielded  bool   // a wait has given up the key, and not got it back
	place    *place // nil during a wait
}

// enter waits for key, and returns a monitor with one hold, which is by's.
func enter(by *section, key string, mode mode) (*monitor, error) {
	ctx, s, ls := context.Context(by), by.lease, &by.locks.lines
	lagging, cancel := s.following(ctx, s.grace)
	defer cancel()
	p := ls.join(key)
	err := p.advance(ctx, mode)
	if err == nil {
		err = p.win(ctx, lagging, s, mode)
	}
	if err == nil {
		p.entry.sections++
		return &monitor{lease: s, lines: ls, key: key, holds: 1, sections: []*section{by}, token: p.entry.token, place: p}, nil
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

// retain adds a hold for by, unless a wait has given them all up.
func (m *monitor) retain(by *section) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.place == nil {
		return false
	}
	m.holds++
	m.sections = append(m.sections, by)
	return true
}

// forget notes that s no longer counts on the key. Its hold is still to release.
func (m *monitor) forget(s *section) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sections = slices.DeleteFunc(m.sections, func(t *section) bool { return t == s })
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
// So it does nothing while the key is yielded.
func (m *monitor) raise(floor int64) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.yielded {
		m.token = max(m.token, floor)
	}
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

// yield takes m's place for a wait on by's Hold. It refuses if that would leave
// a section running without the key, unless the wait is inside that section.
func (m *monitor) yield(by *section) (*place, error) {
	m.busy.Lock()
	defer m.busy.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.place
	if p == nil {
		return nil, errNotHeld
	}
	waiting := []*section{by}
	for _, s := range m.sections {
		if s.goroutine == goid.Get() {
			waiting = append(waiting, s)
		}
	}
	for _, s := range m.sections {
		if !slices.ContainsFunc(waiting, s.encloses) {
			return nil, errShared
		}
	}
	m.place, m.yielded = nil, true
	return p, nil
}

// wait gives up the key until a notification or the end of ctx, and takes it
// back. An error other than yield's means that the lease has ended. The caller
// has pinned m.
func (m *monitor) wait(ctx context.Context, by *section) (notified bool, err error) {
	p, err := m.yield(by)
	if err != nil {
		return false, err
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
	m.token, m.yielded = p.entry.token, false
	return notified, nil
}

// loseIf ends the lease if a wait has failed, since its section can't go on
// without the key.
func (m *monitor) loseIf(err error) {
	if err != nil {
		m.lease.end(fmt.Errorf("%w: waiting on %q: %v", ErrLost, m.key, err))
	}
}
