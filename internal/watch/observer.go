package watch

import "github.com/go-synchronized/synchronized/internal/sys"

// An Observer hears of every wait. No lock depends on what it does, but for the
// [Wait.Verdict] by which it can end a wait as a context would.
type Observer interface {
	// Began is called before w is in any line for a lock. It runs on the waiter's
	// goroutine, except that whoever moves a Cond's waiters to a lock's queue calls it for them. Those
	// have no context and are not owners. A wait with no context may be begun under a latch.
	Began(*Wait)
	// Ended is called once w is in no list. If w has been in a line, that is on the waiter's
	// goroutine, with no latch held. Otherwise any goroutine may call it, under a latch.
	Ended(*Wait)
	// Queued and Left are called under the latch, as w joins and quits a line for its lock.
	Queued(w *Wait)
	Left(w *Wait, got bool)
	// Blocked is called with no latch held, once someone is about to sleep in a line of l
	// or has been moved there. outside says that the caller is known to be in no
	// testing/synctest bubble.
	Blocked(l Subject, outside bool)
	// Released is called with no latch held, on the goroutine that ends a marked hold.
	Released(lock uintptr)
}

// Waits is the observer, which is set as the program starts.
var Waits Observer

// A Subject is a lock that someone waits for. Every method but Describe may be called after
// the wait has ended, in which case the caller throws the answer away. No method takes a
// waiter's latch.
type Subject interface {
	// Describe says which lock this is. It is called under the waiter's latch.
	Describe() Description
	// Address returns the address of the exclusive lock inside the subject, which is what
	// [Observer.Released] is given.
	Address() uintptr
	// Holder returns the exclusive holder, or 0.
	Holder() sys.ID
	// Readers returns the shared holders that the lock knows of. It reports false
	// instead if there are more than most.
	Readers(most int) (ids []sys.ID, ok bool)
	// Reads reports whether id is among those holders.
	Reads(id sys.ID) bool
	// Mark marks the hold that is in the way. The mark goes when the hold does, so
	// it tells one long hold from many short ones by the same goroutine.
	Mark() Marking
}

// A Marking is what [Subject.Mark] found.
type Marking struct {
	Held   bool // there was a hold to mark
	Known  bool // it had the mark already
	Shared bool // it is that of all the readers, and lasts until the last has left
}
