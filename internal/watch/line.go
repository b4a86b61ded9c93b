package watch

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Timing says that a lock that keeps anyone out gets an [Account].
var Timing sys.Flag

// An Account is what the observer knows of the hold that is keeping others out of
// one lock. Only that lock's lines and its waits refer to it, and the lock's latch
// guards it.
type Account interface {
	// Left comes as w leaves its line.
	Left(w *Wait, got bool)
	// Released comes on the goroutine that ends a hold. The bill is for it to Pay.
	Released(by Release) Bill
	// Drained says that no writer waits for readers, or has given up on them.
	Drained()
}

// A Release says what has ended.
type Release uint8

const (
	// ByHolder is the end of an exclusive hold.
	ByHolder Release = iota
	// ByReaders is that of the last read hold.
	ByReaders
)

// A Bill is the waiting that a hold has caused.
type Bill struct {
	Lock   *sys.Cell[Lock] // nil if there is nothing to pay
	Waits  int
	Waited time.Duration
}

// Released tells the account of l, if there is one, that the caller has ended a
// hold or is about to. It is given l's latch, and gives it up.
func Released(latch *park.Latch, l interface{ Account() Account }, by Release) {
	var bill Bill
	if a := l.Account(); a != nil {
		bill = a.Released(by)
	}
	if latch.Unlock(); bill.Lock != nil {
		Waits.Pay(bill)
	}
}

// A Line is those who wait for a lock. A lock may have several, which share an account.
//
// A waiter that gives up leaves its line owed: the hold that kept it out has yet to
// be told of. The lock must keep such a line, and have the release come by it.
type Line struct {
	park.List
	account sys.Cell[Account]
	owed    sys.Cell[bool]
}

// Account returns the lock's, if this line has it.
func (l *Line) Account() Account { return l.account.Get() }

// Owed reports whether a waiter has given up on the present hold.
func (l *Line) Owed() bool { return Timing.Get() && l.owed.Get() }

// Clear says that the hold that the line was owed by has ended.
func (l *Line) Clear() {
	if !sys.Exploring {
		l.owed.Set(false)
	}
}

// Tidy lets go of the account if the line is empty and is not owed, and then returns
// it. It follows each change. The caller passes in what Owed has told it, since Timing
// can change at any moment.
func (l *Line) Tidy(owed bool) (last Account) {
	if sys.Exploring || owed || l.Len() > 0 {
		return nil
	}
	if last = l.account.Get(); last != nil {
		l.account.Set(nil)
		l.owed.Set(false)
	}
	return last
}

// Join puts w in the line for its lock, under that line's latch.
func (w *Wait) Join(latch *park.Latch, line *Line) {
	w.Queued.Set(true)
	if line.Push(latch, &w.Waiter); Timing.Get() {
		if a := Waits.Queued(w); a != nil {
			w.Account.Set(a)
			line.account.Set(a)
		}
	}
}

// Quit takes w out of the line that it has joined, under the latch.
func (w *Wait) Quit(line *Line, got bool) {
	if !sys.Exploring {
		if a := w.Account.Get(); a != nil {
			a.Left(w, got)
			line.owed.Set(!got)
		} else if got {
			line.Clear()
		}
	}
	w.Leave()
}
