package main

import (
	"context"
	"errors"
	"sync"

	"github.com/go-synchronized/synchronized"
)

// ErrFunds means that an account has too little for a transfer.
var ErrFunds = errors.New("not enough money")

// An Account holds money.
type Account struct {
	balance synchronized.Guarded[int]
}

// Transfer moves amount from one account to another.
func Transfer(ctx context.Context, from, to *Account, amount int) error {
	return synchronized.DoBoth(ctx, &from.balance, &to.balance, func(from, to *int) error {
		if *from < amount {
			return ErrFunds
		}
		*from -= amount
		*to += amount
		return nil
	})
}

// A Till takes payments by card.
type Till struct {
	payments synchronized.Keyed[string]
	paid     sync.Map // the payments that have been credited
	charge   func(payment string, amount int) error
}

// TopUp charges a card and credits the account, once for each payment.
func (t *Till) TopUp(ctx context.Context, payment string, to *Account, amount int) error {
	return t.payments.DoContext(ctx, payment, func() error {
		if _, done := t.paid.Load(payment); done {
			return nil
		}
		if err := t.charge(payment, amount); err != nil {
			return err
		}
		t.paid.Store(payment, true)
		// The card has been charged, so this call must not give up.
		to.balance.Do(func(balance *int) { *balance += amount })
		return nil
	})
}
