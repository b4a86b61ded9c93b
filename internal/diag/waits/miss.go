package waits

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A miss is a call that gave up on a hold that had lasted for the stall time. If all of a
// lock's waits are too short for a sweep to see, only a miss can lead the sweep to that
// hold.
type miss struct {
	lock    watch.Description
	address uintptr
	since   time.Duration // the tenure.since of the hold
	holders []sys.ID

	id     sys.ID
	waited time.Duration
	trace  stack.LongTrace
	next   *miss
}

// misses is the list of misses that the next sweep is to look at.
var misses sys.Pointer[miss]

// noteGivingUp counts that w has left its line without the lock, and leaves a miss if the
// hold in its way has lasted for the stall time. It runs on w's goroutine, under w's latch.
func noteGivingUp(w *watch.Wait) {
	givenUp.Add(1)
	wantSweep() // A cycle may have ended, and left a stall.
	c, asked := w.Call.Get(), w.Since.Get()
	if asked <= 0 || c.Returning || w.Doomed() || noteOf(w).standby.Get() || !reportsStalls() {
		return
	}
	now := sys.Now()
	var e openAccount
	e.open(c.Subject.Address())
	e.observe(c.Subject, asked, now)
	e.gaveUp++
	// Only a writer can tell that readers are slow. Other callers wait for that writer.
	overdue := e.since != 0 && !e.blamed && e.shared == c.ForReaders && now >= later(max(e.since, e.missed), stallAfter())
	if overdue {
		e.missed = now
	}
	e.save()
	if overdue {
		leaveMiss(c.Subject, e.tenure, now-asked)
	}
}

func leaveMiss(l watch.Subject, hold tenure, waited time.Duration) {
	m := &miss{lock: l.Describe(), address: l.Address(), since: hold.since, id: sys.Self(), waited: waited, trace: stack.Deep()}
	if hold.shared {
		m.holders, _ = l.Readers(unlimited)
	} else {
		m.holders = []sys.ID{l.Holder()}
	}
	for pushed := false; !pushed; pushed = misses.CompareAndSwap(m.next, m) {
		m.next = misses.Load()
		watch.Publish()
	}
	wantSweep()
}

func takeMisses() *miss {
	for {
		if m := misses.Load(); m == nil || misses.CompareAndSwap(m, nil) {
			return m
		}
	}
}

// add adds the list of misses that starts at m to the census, but leaves out those whose
// hold has ended.
func (c *census) add(m *miss) {
	watch.Subscribe()
	for ; m != nil; m = m.next {
		hold := tenureOf(m.address)
		if hold.since != m.since {
			continue
		}
		s := c.sight(m.lock.Place, func() names.LockName { return names.Of(m.lock) })
		if len(s.entering) == 0 {
			s.address, s.hold = m.address, hold
			s.addHolders(m.holders, hold.shared)
		}
		if s.hold.since == m.since {
			s.miss = m
		}
	}
}

func (m *miss) party(lock names.LockName) report.Party {
	p := report.PartyOf(m.id)
	p.State, p.Stack, p.Wants, p.Waited = "gave up", m.trace.Frames(), lock.String(), m.waited
	return p
}
