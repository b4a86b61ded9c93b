package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
)

// A monitor is one owner's holds on one key.
type monitor struct {
	lease *lease
	lines *lines
	claim

	// busy orders the notifications, and the starts of waits, of goroutines
	// that share the owner.
	busy sync.Mutex

	mu       sync.Mutex
	holds    int
	sections []*section // those that count on the key
	token    int64
	yielded  bool   // a wait has given up the key, and not got it back
	place    *place // nil during a wait
	forfeit  error  // why a wait never got the key back, if the lease stood
}

// enter waits for c's key, and returns a monitor with one hold, which is by's.
func enter(by *section, c claim, mode mode) (*monitor, error) {
	ctx, s, ls := context.Context(by), by.lease, &by.locks.lines
	lagging, cancel := s.following(ctx, s.grace)
	defer cancel()
	p := ls.join(c)
	err := p.take(ctx, lagging, s, mode)
	if err == nil {
		return &monitor{lease: s, lines: ls, claim: c, holds: 1, sections: []*section{by}, token: p.entry.token, place: p}, nil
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
	if m.place == nil || m.forfeit != nil {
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
	if e := p.entry; e != nil && !m.reading && e.holds() {
		e.token = max(e.token, token)
	}
	p.leave(ctx)
}

func (m *monitor) forfeited() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.forfeit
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
	if err := cmp.Or(m.lease.err(), m.forfeited()); err != nil {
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
