package watch

import (
	"context"
	"time"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Subject is a lock that someone waits for. All but the first two may be called
// after the wait has ended, when the answer is thrown away.
type Subject interface {
	// Describe is called under the waiter's latch, so it takes none.
	Describe() Lock
	// Account returns the lock's, or nil. It too is called under that latch.
	Account() Account
	// Holder returns the exclusive holder, or 0.
	Holder() sys.ID
	// Readers returns the shared holders that the lock knows of. It reports false
	// instead if there are more than most.
	Readers(most int) (ids []sys.ID, ok bool)
	// Reads reports whether id is among them.
	Reads(id sys.ID) bool
}

// Plain is the nil context, which stands for a call that takes none. It differs
// from context.Background in a testing/synctest bubble: see [sys.ParkKind].
var Plain context.Context

// A Call is a request for a lock, with all that is needed if it has to wait.
type Call struct {
	Ctx     context.Context // may be Plain
	Subject Subject         // nil for a wait on a Cond whose lock isn't ours
	ID      sys.ID
	// Suspend is set for a wait on a Cond, and gives up the lock.
	Suspend sys.Unlocker
	// Strict says that nobody but its holder can release the lock, unless that is a proxy.
	Strict bool
	// Returning says that the caller comes back from a condition, and so must get
	// the lock whatever happens.
	Returning bool
	// ForReaders says that the caller is a writer with only readers left to wait for.
	ForReaders bool

	tally *tally // where it is counted as queued, or nil
	since time.Duration
}

// Fail returns err, or panics with it if the call has no way to return one.
func (c *Call) Fail(err error) error {
	if err != nil && c.Ctx == nil {
		panic(err)
	}
	return err
}

// A Wait is a Call that has to sleep. While its Waiter is in a list, others may
// read it under that list's latch.
type Wait struct {
	park.Waiter

	Call sys.Cell[Call]
	Done sys.Cell[<-chan struct{}]
	// Queued says that it is in line for the lock, and no longer waits for a condition.
	Queued sys.Cell[bool]
	// Since is when it was queued, or 0 if nobody has read the clock.
	Since sys.Cell[time.Duration]
	// Verdict is set by the observer to make the call fail, before it wakes it.
	Verdict sys.Cell[Verdict]
	// Account is set if the wait is being timed.
	Account sys.Cell[Account]
	// Note is the observer's. It lasts from one use of the Wait to the next.
	Note sys.Cell[any]
}

// A Verdict says why a call must fail.
type Verdict interface {
	// Err runs on the caller's goroutine, once it has left its queue.
	Err() error
}

// An Observer hears of every wait.
type Observer interface {
	// Began and Ended come on the waiter's goroutine, while it is in no list.
	Began(*Wait)
	Ended(*Wait)
	// Queued comes under the latch, when w joins the line for its lock while Timing
	// is on. It returns the lock's account, or nil if w is not to be timed.
	Queued(w *Wait) Account
	// Blocked comes when w is about to sleep there.
	Blocked(w *Wait)
	// Moved comes after a goroutine that may not hold l has put sleepers in its line.
	Moved(l Subject)
	// Pay comes after [Account.Released], with no latch held.
	Pay(Bill)
}

// Waits is set as the program starts.
var Waits Observer

var freeWaits sys.Pool[Wait]

// Begin returns a Wait for the calling goroutine. If c has no context, it sleeps
// as plain says.
func Begin(c *Call, plain sys.ParkKind) *Wait {
	w := freeWaits.Get()
	w.Done.Set(w.Prepare(c.Ctx, plain))
	w.Call.Set(*c)
	Waits.Began(w)
	return w
}

// ID returns on whose behalf w waits.
//
//go:norace
func (w *Wait) ID() sys.ID { return w.Call.Peek().ID }

// Suspend returns what gives up the lock, for a wait on a Cond.
//
//go:norace
func (w *Wait) Suspend() sys.Unlocker { return w.Call.Peek().Suspend }

// Of returns the Wait that w is part of.
func Of(w *park.Waiter) *Wait { return (*Wait)(unsafe.Pointer(w)) }

// Blocking is the hook for a sleep in a [Line], if the lock needs none of its own.
type Blocking struct{}

// Depart implements [park.Hook].
func (Blocking) Depart(latch *park.Latch, w *park.Waiter) {
	latch.Unlock()
	Waits.Blocked(Of(w))
}

// Doomed reports whether w has a verdict. The caller holds its latch.
func (w *Wait) Doomed() bool { return w.Verdict.Get() != nil }

// End recycles w, which is in no list. Unless the call got what it waited for, End
// returns why not: a verdict, or else the error of its context.
//
//go:norace
func (w *Wait) End(got bool) error {
	Waits.Ended(w)
	ctx, verdict := w.Call.Peek().Ctx, w.Verdict.Get()
	w.Call.Set(Call{})
	w.Done.Set(nil)
	w.Queued.Set(false)
	w.Since.Set(0)
	w.Verdict.Set(nil)
	freeWaits.Put(w)
	switch {
	case got:
		return nil
	case verdict != nil:
		return verdict.Err()
	}
	return ctx.Err()
}
