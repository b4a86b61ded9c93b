package watch

import (
	"context"
	"time"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Plain is the nil context, which stands for a call that takes none. It differs
// from context.Background in a testing/synctest bubble: see [sys.ParkKind].
var Plain context.Context

// A Call is a request for a lock, with all that is needed if it has to wait.
type Call struct {
	Ctx     context.Context // may be Plain
	Subject Subject
	ID      sys.ID
	// Strict says that nobody but its holder can release the lock, which makes a cycle
	// of such waits a certain deadlock.
	Strict bool
	// Returning says that the caller comes back from a condition, and so must get
	// the lock whatever happens.
	Returning bool
	// OnCond says that the caller comes back from a Cond, whose signal needs no lock.
	OnCond bool
	// ForReaders says that the caller is a writer with only readers left to wait for.
	ForReaders bool

	tally *tally // where it is counted as queued, or nil
	since time.Duration
}

// Ask fills in a zero Call. A literal would be copied into place, which stalls the processor for some 5 ns.
//
//go:norace
func (c *Call) Ask(ctx context.Context, subject Subject, id sys.ID, strict bool) {
	c.Ctx, c.Subject, c.ID, c.Strict = ctx, subject, id, strict
}

// A Wait is a Call that has to sleep. While its Waiter is in a list, others may
// read it under that list's latch.
type Wait struct {
	park.Waiter

	Call sys.Cell[Call]
	Done sys.Cell[<-chan struct{}]
	// Since is when it was queued, or 0 if nobody has read the clock.
	Since sys.Cell[time.Duration]
	// Stepped is when the file or the line of awaiters that it is in last moved on, or 0.
	Stepped sys.Cell[time.Duration]
	// Verdict makes the call fail. The observer sets it before it wakes the caller,
	// and only for a call that can return an error.
	Verdict sys.Cell[Verdict]
	// Note is the observer's. It lasts from one use of the Wait to the next.
	Note sys.Cell[any]
	// Queued says that it is in line for the lock, and no longer waits for a condition.
	Queued sys.Cell[bool]
	// Again says of an awaiter that this is not the first wait of its call.
	Again sys.Cell[bool]
	// Stirred says that it is an awaiter which a release has put in line.
	Stirred sys.Cell[bool]
}

// A Verdict says why a call must fail.
type Verdict interface {
	// Err runs on the caller's goroutine, once it has left its queue.
	Err() error
}

var freeWaits sys.Pool[Wait]

// New returns a Wait for the calling goroutine, which must go on to fill in its Call and to
// call Start. If ctx is Plain, the sleep is of the kind plain.
func New(ctx context.Context, plain sys.ParkKind) *Wait {
	w := freeWaits.Get()
	if ctx != nil || plain != sys.Durable || !w.Durable() {
		w.Done.Set(w.Prepare(ctx, plain))
	}
	return w
}

// Start tells the observer of w's Call. since is the present time, or 0 for a wait on a
// condition. Unless w is then passed to End, it must be passed to Reset.
func (w *Wait) Start(since time.Duration) {
	w.Since.Set(since)
	Waits.Began(w)
}

// Begin is New and Start, with a copy of c.
func Begin(c *Call, plain sys.ParkKind, since time.Duration) *Wait {
	w := New(c.Ctx, plain)
	w.Call.SetFrom(c)
	w.Start(since)
	return w
}

// Renew is End and then Begin with the same call, for a plain wait that has been in no line.
func (w *Wait) Renew() {
	w.Queued.Set(false)
	Waits.Began(w)
}

// Reset undoes Start, once w is in no list.
func (w *Wait) Reset() {
	Waits.Ended(w)
	w.Call.Set(Call{})
	w.Queued.Set(false)
}

// ID returns on whose behalf w waits.
//
//go:norace
func (w *Wait) ID() sys.ID { return w.Call.Peek().ID }

// Subject returns the lock that w waits for.
//
//go:norace
func (w *Wait) Subject() Subject { return w.Call.Peek().Subject }

// Returning reports whether w comes back from a condition.
//
//go:norace
func (w *Wait) Returning() bool { return w.Call.Peek().Returning }

// Of returns the Wait that w is part of.
func Of(w *park.Waiter) *Wait { return (*Wait)(unsafe.Pointer(w)) }

// Join puts w in a line for its lock, under that line's latch.
func (w *Wait) Join(latch *park.Latch, line *park.List) {
	w.Queued.Set(true)
	line.Push(latch, &w.Waiter)
	Waits.Queued(w)
}

// Quit takes w out of the line that it has joined, under the latch.
func (w *Wait) Quit(got bool) {
	Waits.Left(w, got)
	w.Leave()
}

// Blocked tells the observer that w is about to sleep in a line. It is the last thing that
// w's goroutine does before that, and the caller holds no latch.
func (w *Wait) Blocked() { Waits.Blocked(w.Subject(), w.Since.Get() > 0) }

// Blocking is the hook for a sleep in a line, if the lock needs none of its own.
type Blocking struct{}

// Depart implements [park.Hook].
func (Blocking) Depart(latch *park.Latch, w *park.Waiter) {
	latch.Unlock()
	Of(w).Blocked()
}

// Doomed reports whether the observer has chosen w's call to fail. The caller holds w's
// latch.
func (w *Wait) Doomed() bool { return w.Verdict.Get() != nil }

// End recycles w, which is in no list. Unless the call got what it waited for, End
// returns why not: a verdict, or else the error of its context.
//
//go:norace
func (w *Wait) End(got bool) error {
	ctx, verdict := w.Call.Peek().Ctx, w.Verdict.Get()
	if c := w.Call.Edit(); c.tally != nil {
		c.finish(!got && verdict == nil)
	}
	w.Reset()
	if ctx != nil {
		w.Done.Set(nil)
		w.Verdict.Set(nil)
	}
	freeWaits.Put(w)
	switch {
	case got:
		return nil
	case verdict != nil:
		return verdict.Err()
	}
	return park.Cancelled(ctx)
}
