package waits

import (
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A lock gets an account when one of its holds is seen to keep someone out: by a
// sweep, by a call that gives up, or with the profile on by any call that queues.
// That marks the hold, so its release is told of, and closes the account.
type account struct {
	tenure
	wanted time.Duration // when the hold was last seen to keep someone out
	missed time.Duration // when a call last left a miss for it
	// witnesses are the readers that have been there at every look.
	witnesses *sys.Cell[[maxWitnesses]sys.ID]
	debts
}

const maxWitnesses = 64

// A tenure is what is known of the hold that is in the way. Read holds count as one,
// until the last of them ends or no reader is left of those that were seen first.
type tenure struct {
	since  time.Duration // when it first kept someone out, which tells holds apart; 0 if there is none
	shared bool
	gaveUp int
	// blamed says that a report has spoken for it, under this cause.
	blamed bool
	cause  uint64
}

// age returns how long an exclusive hold has kept others out, or 0.
func (t tenure) age() time.Duration {
	if t.shared {
		return 0
	}
	return age(t.since)
}

// observe marks the hold of l that is in the way of someone who has waited since asked.
func (a *account) observe(l watch.Subject, asked, now time.Duration) {
	m := l.Mark()
	if !m.Held {
		a.tenure = tenure{}
		return
	}
	// Readers can take over from each other unseen while no writer waits.
	lapsed := m.Shared && !a.blamed && asked-a.wanted > stallAfter()
	if !m.Known || a.since == 0 || a.shared != m.Shared || lapsed {
		a.tenure, a.witnesses, a.missed = tenure{since: now, shared: m.Shared}, nil, 0
	}
	if m.Shared && reportsStalls() {
		a.compareReaders(l, now)
	}
	a.wanted = now
}

// compareReaders starts the time again if all of the witnesses have left.
func (a *account) compareReaders(l watch.Subject, now time.Duration) {
	ids, _ := l.Readers(maxWitnesses)
	if len(ids) == 0 {
		return // The lock doesn't know them, or there are too many.
	}
	if a.witnesses == nil {
		a.witnesses = new(sys.Cell[[maxWitnesses]sys.ID])
	} else {
		earlier := a.witnesses.Get()
		stayed := slices.DeleteFunc(slices.Clone(ids), func(id sys.ID) bool { return !slices.Contains(earlier[:], id) })
		if len(stayed) > 0 {
			ids = stayed
		} else {
			a.tenure = tenure{since: now, shared: true}
		}
	}
	var next [maxWitnesses]sys.ID
	copy(next[:], ids)
	a.witnesses.Set(next)
}

// A ledger has the accounts of some locks, by address. Its latch comes after a waiter's.
type ledger struct {
	latch    sys.SpinLatch
	accounts chain.Table[sys.Cell[account]]
	tidyAt   sys.Cell[int] // the number of accounts at which to look for forgotten ones
	_        [sys.CacheLine + 16]byte
}

const ledgerBits = 6

var (
	ledgers      [1 << ledgerBits]ledger
	freeAccounts sys.Pool[chain.Node[sys.Cell[account]]]
)

// An entry is a copy of a lock's account, or a blank one, with its ledger latched.
type entry struct {
	account
	ledger *ledger
	hash   uint64
	node   *chain.Node[sys.Cell[account]]
}

// open fills e for the lock at this address. The caller must go on to call save.
func (e *entry) open(lock uintptr) {
	e.hash = sys.Mix(lock)
	e.ledger = &ledgers[sys.Stripe(e.hash, ledgerBits)]
	e.ledger.latch.Lock()
	if e.node = e.ledger.accounts.First(e.hash); e.node != nil {
		e.account = e.node.Value.Get()
	}
}

// save keeps the account if it has a hold to time or waits to bill, and unlatches.
func (e *entry) save() {
	switch g, keep := e.ledger, e.since != 0 || e.waiting > 0; {
	case keep && e.node == nil:
		g.tidy(e.wanted)
		e.node = freeAccounts.Get()
		g.accounts.Insert(e.hash, e.node)
		fallthrough
	case keep:
		e.node.Value.Set(e.account)
	case e.node != nil:
		g.close(e.node)
	}
	e.ledger.latch.Unlock()
}

func (g *ledger) close(n *chain.Node[sys.Cell[account]]) {
	g.accounts.Remove(n)
	n.Value.Set(account{})
	freeAccounts.Put(n)
}

// tidy closes the accounts whose release may never be told of: the lock was
// dropped while held, or the mark was lost.
func (g *ledger) tidy(now time.Duration) {
	if g.accounts.Len() < max(g.tidyAt.Get(), 16) {
		return
	}
	for n := range g.accounts.All() {
		if a := n.Value.Get(); a.waiting == 0 && (now-a.wanted)/2 > max(stallAfter(), time.Minute) {
			g.close(n)
		}
	}
	g.tidyAt.Set(2 * g.accounts.Len())
}

// tenureOf returns what is known of the hold on the lock at this address.
func tenureOf(lock uintptr) tenure {
	var e entry
	e.open(lock)
	defer e.save()
	return e.tenure
}

// timeHold is [account.observe] for a caller that has no entry open.
func timeHold(l watch.Subject, asked, now time.Duration) tenure {
	var e entry
	e.open(l.Address())
	defer e.save()
	e.observe(l, asked, now)
	return e.tenure
}

// blame notes that a report has spoken for the hold that began at since.
func blame(lock uintptr, since time.Duration, cause uint64) {
	var e entry
	e.open(lock)
	defer e.save()
	if e.since == since {
		e.blamed, e.cause = true, cause
	}
}
