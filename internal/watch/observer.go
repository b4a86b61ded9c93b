package watch

import "github.com/go-synchronized/synchronized/internal/sys"

// An Observer hears of every wait. No lock depends on what it does, but for the
// [Wait.Verdict] by which it can end a wait as a context would.
type Observer interface {
	// Began comes before w is in any line for a lock. It is on the waiter's goroutine
	// unless w has no context and is for no owner. Ended is, once w is in no list.
	Began(*Wait)
	Ended(*Wait)
	// Queued and Left come under the latch, as w joins and quits a line for its lock.
	Queued(w *Wait)
	Left(w *Wait, got bool)
	// Blocked comes with no latch, once someone is about to sleep in a line of l or has
	// been moved there. outside says that the caller is known to be in no bubble.
	Blocked(l Subject, outside bool)
	// Released comes with no latch, on the goroutine that ends a marked hold.
	Released(lock uintptr)
}

// Waits is set as the program starts.
var Waits Observer

// A Subject is a lock that someone waits for. All but Describe may be called
// after the wait has ended, when the answer is thrown away. None takes a
// waiter's latch.
type Subject interface {
	// Describe is called under the waiter's latch.
	Describe() Lock
	// Address is that of the exclusive lock in it, which is what Released is given.
	Address() uintptr
	// Holder returns the exclusive holder, or 0.
	Holder() sys.ID
	// Readers returns the shared holders that the lock knows of. It reports false
	// instead if there are more than most.
	Readers(most int) (ids []sys.ID, ok bool)
	// Reads reports whether id is among them.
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
