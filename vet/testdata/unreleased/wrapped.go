package unreleased

import (
	"errors"
	"sync"
)

// A Ledger is locked through an interface that isn't named for a lock.
type Ledger interface {
	Lock()
	Unlock()
	Post(amount int) error
	FreezeLocks()
}

func Pay(l Ledger, amount int) error {
	l.Lock()
	if err := l.Post(amount); err != nil {
		return err // want `returns with l still held`
	}
	l.Unlock()
	return nil
}

// A call that is named for locking may release what it is given, and nothing else.
func Freeze(l Ledger, now bool) {
	l.Lock()
	if now {
		l.FreezeLocks()
		return
	}
	l.Unlock()
}

type Till struct {
	mu   sync.Mutex
	open bool
}

func (t *Till) Shut(l Ledger) {
	t.mu.Lock()
	l.FreezeLocks()
	if !t.open {
		return // want `returns with t.mu still held`
	}
	t.mu.Unlock()
}

// A Booth's helper has the lock exactly when it returns nil.
type Booth struct {
	mu     sync.Mutex
	closed bool
	seats  int
}

func (b *Booth) admit() error {
	b.mu.Lock()
	if b.closed {
		b.mu.Unlock()
		return errors.ErrUnsupported
	}
	return nil
}

func (b *Booth) Sit() error {
	if err := b.admit(); err != nil {
		return err
	}
	if b.seats == 0 {
		return errors.New("full") // want `returns with b.mu still held`
	}
	b.seats--
	b.mu.Unlock()
	return nil
}
