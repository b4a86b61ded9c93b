package lock

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// The fast paths inline into the user's code. The inliner's budget is 80, and it
// charges 57 for calling a named function but 17 for calling a parameter, so each
// is passed its slow path.
//
// Only the caller's identity needs a call. On the tuned path that is the assembly,
// which goes on to take the lock, and jumps to its twin here if it can't.

// portableFast says that the fast paths in Go may ask who their caller is.
var portableFast sys.Flag

func init() { SetTracing(false) }

// SetTracing sends every call down a slow path that tells [watch.Holds], or ends
// that. Calls must not overlap.
func SetTracing(on bool) {
	// A hold that the tracer knows of must not be released by a fast path.
	if !on {
		watch.Tracing.Set(false)
	}
	portableFast.Set(!on && sys.HasQuickSelf)
	useAssembly(!on)
	watch.Tracing.Set(on)
}

// Lock takes a mutex for the calling goroutine, on the tuned path.
func (l *Lock) Lock() { lockFast(l) }

// LockPortably is Lock on any other. It must be passed [sys.QuickSelf] and [LockSlow].
func (l *Lock) LockPortably(self func() int64, slow func(*Lock)) {
	if sys.Race || !portableFast.Raw || l.record.Load() != nil || !l.word.CompareAndSwap(0, uint64(self()<<ownerShift|oneHold)) {
		slow(l)
	}
}

// LockSlow is the rest of either.
func LockSlow(l *Lock) { _ = l.Acquire(watch.Plain, sys.Self(), Mutex) }

// Grab is the fast path of Lock alone. It reports false for anything more.
func (l *Lock) Grab() bool {
	if sys.Tuned {
		return grabFast(l)
	} else {
		return l.grabPortably()
	}
}

func (l *Lock) grabPortably() bool {
	return !sys.Race && portableFast.Get() && l.record.Load() == nil && l.word.CompareAndSwap(0, uint64(HeldBy(sys.Self(), 1)))
}

// LockContext is Lock under the rules of kind, and can fail as [Lock.Take] does.
func (l *Lock) LockContext(ctx context.Context, kind Kind) error {
	if err := ctx.Err(); err != nil || kind != Monitor && l.Grab() {
		return err
	}
	return l.Acquire(ctx, sys.Self(), kind)
}

// Unlock is the fast path that undoes Lock. It passes slow the word that it found.
func (l *Lock) Unlock(slow func(*Lock, Word)) {
	if sys.Tuned {
		w := l.word.Load()
		if uint16(w) == oneHold {
			l.word.StoreLight(0)
			if gates[uint8(uintptr(unsafe.Pointer(l))/sys.CacheLine)].Load() == gateOpen {
				if l.record.Load() == nil { // With &&, the compiler makes a flag and tests it.
					return
				}
			}
		}
		slow(l, Word(w))
	} else {
		// A lock that has no record is neither biased nor traced.
		var w uint64
		if !sys.Race && l.record.Load() == nil {
			if w = l.word.Swap(0); uint16(w) == oneHold && l.record.Load() == nil {
				return
			}
		}
		slow(l, Word(w))
	}
}

// UnlockSlow is the rest of Unlock. It panics if the mutex is not locked.
func UnlockSlow(l *Lock, w Word) {
	if !l.finishUnlock(w) {
		must(l.Relinquish(sys.Self(), Mutex))
	}
}

// finishUnlock reports false if Unlock, which found w, has released nothing.
func (l *Lock) finishUnlock(w Word) bool {
	if w == 0 || sys.Tuned && uint16(w) != oneHold {
		return false
	}
	if w&marked != 0 {
		watch.Waits.Released(l.Address())
	}
	l.afterRelease(w.Owner())
	return true
}

// UnlockPartSlow is UnlockSlow for a mutex that is part of another lock, which
// knows that it is locked.
func UnlockPartSlow(l *Lock, w Word) {
	if !l.finishUnlock(w) {
		l.Release(sys.Self(), Mutex)
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// EnterMonitor takes a monitor for the calling goroutine.
func (l *Lock) EnterMonitor() {
	if sys.Tuned {
		enterFast(l, nil)
	} else {
		enterSlow(l, nil)
	}
}

// ExitMonitor undoes one EnterMonitor, or panics.
func (l *Lock) ExitMonitor() {
	if sys.Tuned {
		exitFast(l, nil)
	} else {
		exitSlow(l, nil)
	}
}

// Do calls f inside EnterMonitor and ExitMonitor.
func (l *Lock) Do(f func()) {
	l.EnterMonitor()
	defer l.ExitMonitor()
	f()
}

// In these two, r is a bias that the fast path has stored to before its check
// failed, or else nil.

func enterSlow(l *Lock, r *record) {
	if r == nil || !l.confirmEntry(r) {
		_ = l.Acquire(watch.Plain, sys.Self(), Monitor)
	}
}

func exitSlow(l *Lock, r *record) {
	if r == nil || !l.confirmExit(r) {
		must(l.Relinquish(sys.Self(), Monitor))
	}
}

// exitReleased is where the assembly goes if its release has more to do.
func exitReleased(l *Lock, _ *record) { l.afterRelease(sys.Self()) }
