// Package vault has locks that its importers take.
package vault

import "sync"

type Vault struct {
	Mu    sync.Mutex
	Coins int
	audit sync.Mutex
}

// Seal releases Mu.
func (v *Vault) Seal() { v.Mu.Unlock() }

func (v *Vault) BeginAudit() { v.audit.Lock() }
func (v *Vault) EndAudit()   { v.audit.Unlock() }

// A Tally adds to its lock's Lock, and has that one's Unlock.
type Tally struct {
	sync.Mutex
	Locks int
}

func (t *Tally) Lock() { t.Mutex.Lock(); t.Locks++ }

// An Abacus adds to its Tally's Unlock.
type Abacus struct{ Tally }

func (a *Abacus) Unlock() { a.Locks--; a.Tally.Unlock() }
