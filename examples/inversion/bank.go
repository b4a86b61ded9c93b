// Package bank has a lock bug that its tests don't show: Transfer locks two
// accounts in the order of its arguments, so two opposite transfers can
// deadlock. "go test" passes here, and "synchronized test" finds the bug.
package bank

import "sync"

// An Account holds money.
type Account struct {
	mu      sync.Mutex
	balance int
}

// Transfer moves amount from one account to another.
func Transfer(from, to *Account, amount int) {
	from.mu.Lock()
	defer from.mu.Unlock()
	to.mu.Lock()
	defer to.mu.Unlock()
	from.balance -= amount
	to.balance += amount
}
