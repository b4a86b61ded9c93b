package waits

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A ledger has the accounts of some locks, by address. Its latch is taken after a waiter's
// latch, when both are held.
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

// An openAccount is a copy of a lock's account, or a blank one, with its ledger latched.
type openAccount struct {
	account
	ledger *ledger
	hash   uint64
	node   *chain.Node[sys.Cell[account]]
}

// open fills e for the lock at this address. The caller must go on to call save.
func (e *openAccount) open(lock uintptr) {
	e.hash = sys.Mix(lock)
	e.ledger = &ledgers[sys.Stripe(e.hash, ledgerBits)]
	e.ledger.latch.Lock()
	e.node = e.ledger.accounts.First(e.hash)
	if e.node != nil {
		e.account = e.node.Value.Get()
	}
}

// save writes the account back if it has a hold to time or waits to bill, and otherwise
// closes it. It then gives up the ledger's latch.
func (e *openAccount) save() {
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

// tidy closes old accounts whose release may never be heard of, because the lock was
// dropped while held or the mark was lost.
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
