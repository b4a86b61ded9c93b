package order

import "github.com/go-synchronized/synchronized"

type Bank struct{ cash, ledger synchronized.Guarded[int] }

func (b *Bank) Pay()   { b.cash.Do(func(n *int) { b.ledger.Store(*n) }) }
func (b *Bank) Audit() { b.ledger.Do(func(n *int) { *n = b.cash.Load() }) } // want `Bank.cash is locked under Bank.ledger`
