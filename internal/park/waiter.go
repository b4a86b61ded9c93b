package park

import (
	"context"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Waiter is one goroutine's place in a queue, for the length of one blocking
// call. The queue's latch guards it.
type Waiter struct {
	Ticket

	list       sys.Cell[*List]
	next, prev sys.Cell[*Waiter]
	nextWoken  sys.Cell[*Waiter]
	woken      sys.Cell[bool] // an Unpark has been promised
	roused     bool           // and the waiter's goroutine has taken it
	departure  departure
	parker     sys.Parker
}

// A Ticket is what a lock notes about a waiter. It starts out zero.
type Ticket struct {
	ID       sys.Cell[sys.ID] // on whose behalf it waits
	Starving sys.Cell[bool]   // nobody may overtake it any more
	Spinning sys.Cell[bool]   // it is running, and ready to be handed the lock
	Reviews  sys.Cell[int]    // calls of NoteOvertaken
	// Queued is nonzero once it is in line for a lock, and Granted once it has
	// the lock. These two may be read without the latch.
	Queued, Granted sys.Uint64

	reviewed sys.Cell[time.Duration] // when NoteOvertaken was first called
	defeats  sys.Cell[int]
}

var freeWaiters sys.Pool[Waiter]

// NewWaiter returns a waiter for the calling goroutine.
func NewWaiter(id sys.ID, kind sys.ParkKind) *Waiter {
	w := freeWaiters.Get()
	w.Reset(id, kind)
	return w
}

// Reset readies a new or finished waiter for the calling goroutine.
func (w *Waiter) Reset(id sys.ID, kind sys.ParkKind) {
	w.Ticket = Ticket{}
	w.ID.Set(id)
	w.Rearm()
	w.parker.Prepare(kind)
}

// KindFor returns how to sleep under ctx, and the channel that ends the sleep.
// A nil ctx stands for a call that takes none, which sleeps as plain says.
func KindFor(ctx context.Context, plain sys.ParkKind) (sys.ParkKind, <-chan struct{}) {
	if ctx == nil {
		return plain, nil
	}
	if done := ctx.Done(); done != nil {
		return sys.Cancellable, done
	}
	return sys.Durable, nil
}

// Woken reports whether w has been woken since it was made or rearmed.
func (w *Waiter) Woken() bool { return w.woken.Get() }

// Rearm lets a waiter whose Park reported true be woken again. It must park
// before it gives up the latch.
func (w *Waiter) Rearm() {
	w.woken.Set(false)
	w.roused = false
}

// In reports whether w stands in l.
func (w *Waiter) In(l *List) bool { return w.list.Get() == l }

// Next returns the waiter behind w, or nil.
func (w *Waiter) Next() *Waiter { return w.next.Get() }

// Finish ends w's call. It must be in no list, and its queue must be unlocked.
func (w *Waiter) Finish() {
	if w.Woken() && !w.roused {
		w.parker.Drain() // The wake-up lost a race with cancellation.
	}
}

// Free finishes and recycles a waiter that NewWaiter made.
func (w *Waiter) Free() {
	w.Finish()
	freeWaiters.Put(w)
}

// A Hook is a waiter's last act before it sleeps. It runs without the latch,
// and can't miss a wake-up.
type Hook interface{ BeforeSleep() }

// departure is the part of Park that comes between the parker's getting ready
// and its sleep.
type departure struct {
	queue *Queue
	hook  Hook
}

func (d *departure) Unlock() {
	q, hook := d.queue, d.hook
	*d = departure{}
	if q.Unlock(); hook != nil {
		hook.BeforeSleep()
	}
}
