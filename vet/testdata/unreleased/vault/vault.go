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
