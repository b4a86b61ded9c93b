package cluster

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"sync"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
)

// A monitor is one owner's holds on one key.
type monitor struct {
	lease *lease
	lines *lines
	demand
	beside bool // the key was taken while a section further out had given it up to wait

	// busy orders the requests that goroutines which share the owner make with its
	// entry: notifications, new tokens and the starts of waits.
	busy sync.Mutex

	mu     sync.Mutex
	holds  int
	levels list.List // a level for each section that counts on the key, outermost first

	token   int64  // the token that a section would get now
	given   int64  // the highest token that a section has seen
	givenTo *level // the level of the section that saw it

	yielded bool               // a wait has given up the key, and not got it back
	place   *place             // nil during a wait
	away    context.Context    // ends when the latest wait does
	back    context.CancelFunc // ends away
	forfeit error              // why a wait never got the key back, if the lease stood
}

// enter waits for c's key until ctx ends, and returns by's level on a new monitor.
func enter(ctx context.Context, by *section, c demand, mode mode) (*level, error) {
	s, ls := by.lease, &by.locks.lines
	lagging, cancel := s.following(ctx, s.grace)
	defer cancel()
	p := ls.join(c, newSleeper(s.stats))
	err := p.take(ctx, lagging, s, mode)
	p.finish(err)
	if err == nil {
		s.stats.BeginHold()
		m := &monitor{lease: s, lines: ls, demand: c, token: p.entry.token, place: p}
		return m.push(by), nil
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
	last, p, token, given := m.holds == 0, m.place, m.token, m.given
	m.mu.Unlock()
	if !last {
		return
	}
	if e := p.entry; e != nil && !m.reading && e.holds() {
		e.token = max(e.token, token)
		e.spent = given == e.token
	}
	m.lease.stats.EndHold()
	p.leave(ctx)
}

func (m *monitor) forfeited() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.forfeit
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
