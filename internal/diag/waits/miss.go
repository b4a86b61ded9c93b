package waits

import (
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// This file has what a call does, on its own goroutine, once it has given up.

type witnesses struct {
	since time.Duration
	ids   [64]sys.ID // and zeros
}

// sameReaders reports false, and starts the time of a new hold, if none of the
// readers that w gave up on was there when the earlier writers did.
func (a *account) sameReaders(w *watch.Wait, now time.Duration) (same bool) {
	next := witnesses{since: a.heldSince()}
	ids, _ := w.Call.Get().Subject.Readers(len(next.ids))
	if len(ids) == 0 {
		return true // The lock doesn't know them, or there are too many.
	}
	same = true
	if kept := a.witnesses.Load(); kept != nil && kept.Get().since == next.since {
		earlier := kept.Get().ids
		stayed := slices.DeleteFunc(slices.Clone(ids), func(id sys.ID) bool { return !slices.Contains(earlier[:], id) })
		if same = len(stayed) > 0; same {
			ids = stayed
		} else if a.since.CompareAndSwap(uint64(next.since), uint64(now)) {
			next.since = now
			a.gaveUp.Store(1)
		}
	}
	copy(next.ids[:], ids)
	kept := new(sys.Cell[witnesses])
	kept.Set(next)
	a.witnesses.Store(kept)
	return same
}

func (a *account) tellMiss(w *watch.Wait, o outcome) {
	m := &miss{account: a, since: o.missed, id: sys.Self(), waited: o.at - w.Since.Get(), trace: stack.Deep()}
	if subject := w.Call.Get().Subject; a.byReaders.Get() {
		m.holders, _ = subject.Readers(unlimited)
	} else {
		m.holders = []sys.ID{subject.Holder()}
	}
	go sweep(m)
}

// A miss is a call that gave up on an overdue hold before any sweep had seen it. If
// all of a lock's waits are that short, there is no other way to the hold.
type miss struct {
	account *account
	since   time.Duration
	holders []sys.ID

	id     sys.ID
	waited time.Duration
	trace  stack.LongTrace
}

// add has the census see m's hold, if that lasts.
func (c *census) add(m *miss) {
	if l := m.account.lock.Get(); m.account.heldSince() == m.since {
		s := c.sight(l.Place, func() names.Lock { return names.Of(l) })
		if s.account == nil {
			s.account, s.since = m.account, m.since
			s.addHolders(m.holders, m.account.byReaders.Get())
		}
		if s.since == m.since {
			s.miss = m
		}
	}
}

func (m *miss) party(lock names.Lock) report.Party {
	p := report.PartyOf(m.id)
	p.State, p.Stack, p.Wants, p.Waited = "gave up", m.trace.Frames(), lock.String(), m.waited
	return p
}
