package main

import (
	"context"

	"github.com/go-synchronized/synchronized"
)

// An account is a plain struct. It has no lock in it: its address is the lock.
type account struct{ balance int64 }

func (a *account) deposit(amount int64) {
	synchronized.Do(a, func() {
		a.balance += amount
		synchronized.NotifyAll(a)
	})
}

// tryWithdraw reports false if the funds aren't there.
func (a *account) tryWithdraw(amount int64) (ok bool) {
	synchronized.Do(a, func() {
		ok = a.balance >= amount
		if ok {
			a.balance -= amount
		}
	})
	return ok
}

// withdraw waits for the funds until ctx ends.
func (a *account) withdraw(ctx context.Context, amount int64) error {
	return synchronized.DoContext(ctx, a, func() error {
		for !a.tryWithdraw(amount) { // This re-enters.
			if err := synchronized.WaitContext(ctx, a); err != nil {
				return err
			}
		}
		return nil
	})
}

// transfer moves the money in one step, or not at all. Transfers in opposite
// directions can't deadlock, since DoAll chooses the order.
func transfer(ctx context.Context, from, to *account, amount int64) (moved bool, err error) {
	err = synchronized.DoAll(ctx, []any{from, to}, func() error {
		moved = from.tryWithdraw(amount)
		if moved {
			to.deposit(amount)
		}
		return nil
	})
	return moved, err
}

// audit adds up all the accounts at one instant.
func audit(ctx context.Context, accounts []*account) (total int64, err error) {
	all := make([]any, len(accounts))
	for i, a := range accounts {
		all[i] = a
	}
	err = synchronized.DoAll(ctx, all, func() error {
		for _, a := range accounts {
			total += a.balance
		}
		return nil
	})
	return total, err
}
