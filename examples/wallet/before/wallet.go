// Package wallet is where docs/tutorial.md starts: a service that uses package sync.
// It has two bugs that "go test" seldom shows. Transfer can deadlock, and TopUp can
// charge a card twice.
package wallet

import (
	"errors"
	"sync"
)

// ErrFunds means that an account has too little for a transfer.
var ErrFunds = errors.New("not enough money")

// An Account holds money.
type Account struct {
	mu      sync.Mutex
	balance int
}

// Transfer moves amount from one account to another.
func Transfer(from, to *Account, amount int) error {
	from.mu.Lock()
	defer from.mu.Unlock()
	to.mu.Lock()
	defer to.mu.Unlock()
	if from.balance < amount {
		return ErrFunds
	}
	from.balance -= amount
	to.balance += amount
	return nil
}

// A Till takes payments by card.
type Till struct {
	paid   sync.Map // the payments that have been credited
	charge func(payment string, amount int) error
}

// TopUp charges a card and credits the account, once for each payment.
func (t *Till) TopUp(payment string, to *Account, amount int) error {
	if _, done := t.paid.Load(payment); done {
		return nil
	}
	if err := t.charge(payment, amount); err != nil {
		return err
	}
	t.paid.Store(payment, true)
	to.mu.Lock()
	defer to.mu.Unlock()
	to.balance += amount
	return nil
}
