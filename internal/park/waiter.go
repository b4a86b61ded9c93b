package park

import (
	"cmp"
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Waiter is one goroutine's place in a list, for the length of one blocking
// call. While it is in a list, that list's latch guards it.
type Waiter struct {
	latch      sys.Pointer[Latch] // nil unless it is in a list
	list       sys.Cell[*List]
	next, prev sys.Cell[*Waiter]
	asleep     sys.Cell[bool] // it has called Sleep, and nobody has woken it
	nextWoken  sys.Cell[*Waiter]
	relayed    sys.Cell[bool] // Latch.Relay has woken it, and it has yet to be unparked

	// Only the waiter's own goroutine uses the rest, except that others unpark the parker.
	hook   Hook
	parker sys.Parker
	uses   uint8
}

// Prepare readies a waiter for the calling goroutine, and returns the channel by which ctx
// ends a sleep. Nobody may be about to unpark w. A nil ctx stands for a call that takes no
// context, whose sleep is of the kind plain.
func (w *Waiter) Prepare(ctx context.Context, plain sys.ParkKind) (done <-chan struct{}) {
	w.uses++
	if w.uses%64 == 1 {
		sys.CountProcessors()
	}
	kind := plain
	if ctx != nil {
		kind, done = sys.Durable, ctx.Done()
		if done != nil {
			kind = sys.Cancellable
		}
	}
	w.parker.Prepare(kind, (*departure)(w))
	return done
}

// Cancelled returns the error for a sleep that ctx has ended. That is never nil, which would pass
// for success, even if a user's own context closes its channel before it sets its error.
func Cancelled(ctx context.Context) error { return cmp.Or(ctx.Err(), context.Canceled) }

// Durable reports whether w was last prepared for a Durable sleep. It needs no Prepare for
// another such sleep with no context.
func (w *Waiter) Durable() bool { return w.parker.Kind() == sys.Durable }

// A Hook is a waiter's last act before it sleeps. It must give up the latch. The
// waiter is asleep by then as far as others can tell, so it can't miss a wake-up,
// not even one that the hook causes.
type Hook interface{ Depart(*Latch, *Waiter) }

// Sleep has hook give up the latch of w's list, or does that itself if hook is
// nil. Then it sleeps until w is woken, and reports false if done was closed
// first. It returns with no latch, and takes w out of no list.
func (w *Waiter) Sleep(done <-chan struct{}, hook Hook) (woken bool) {
	w.asleep.Set(true)
	w.hook = hook
	return w.parker.Park(done) || w.wokenAnyway()
}

// SleepDurably is a faster Sleep, for a Durable waiter, which no context can end.
func (w *Waiter) SleepDurably(hook Hook) {
	w.asleep.Set(true)
	w.hook = hook
	w.parker.ParkDurably()
}

// Depart, ParkPlainly and Rearm are the steps of Sleep, for a NonDurable waiter whose stack must stay shallow.
func (w *Waiter) Depart(hook Hook) {
	w.asleep.Set(true)
	w.hook = hook
	w.parker.Depart()
}

func (w *Waiter) ParkPlainly() { w.parker.ParkPlainly() }
func (w *Waiter) Rearm()       { w.parker.Rearm() }

// wokenAnyway follows a sleep that its context has ended, and reports whether someone had
// also woken w. That wake-up wins, since whoever made it counts on w to act.
func (w *Waiter) wokenAnyway() bool {
	l := w.Latch()
	if l != nil {
		asleep := w.Asleep()
		w.asleep.Set(false)
		l.Unlock()
		if asleep {
			return false
		}
	}
	w.parker.AbsorbUnpark() // A wake-up is on its way, and must not end the next sleep.
	return true
}

// Latch takes and returns the latch of w's list, or returns nil if w is in none.
// Any goroutine may call it, at any time.
func (w *Waiter) Latch() *Latch {
	for {
		l := w.latch.Load()
		if l == nil {
			return nil
		}
		l.Lock()
		if w.latch.Load() == l {
			return l
		}
		l.Unlock()
	}
}

// Listed reports whether w is in a list. Any goroutine may ask.
func (w *Waiter) Listed() bool { return w.latch.Load() != nil }

// Asleep reports whether w will do nothing more until it is woken or cancelled.
func (w *Waiter) Asleep() bool { return w.asleep.Get() }

// unpark ends the sleep of w, which was woken under l, and returns the next waiter to unpark. It
// reads that first, since w may be reused as soon as it runs.
func (w *Waiter) unpark(l *Latch) (next *Waiter) {
	next = w.nextWoken.Get()
	w.nextWoken.Set(nil)
	if w.relayed.Get() {
		w.relayed.Set(false)
		w.parker.Relay(uintptr(unsafe.Pointer(l)))
	} else {
		w.parker.Unpark()
	}
	return next
}

// A departure is the parker's [sync.Locker]. The parker unlocks it once it is ready for an
// Unpark, and before it sleeps.
type departure Waiter

func (*departure) Lock() {}

func (d *departure) Unlock() {
	latch, hook := d.latch.Load(), d.hook
	d.hook = nil
	if hook == nil {
		latch.Unlock()
	} else {
		hook.Depart(latch, (*Waiter)(d))
	}
}
