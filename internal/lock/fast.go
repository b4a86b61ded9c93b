package lock

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// The fast paths inline into the user's code. The inliner's budget is 80, and it charges 57
// for calling a named function but 17 for calling a parameter. So each fast path takes its
// slow path as a parameter.
//
// Taking a lock needs the caller's ID, and finding that needs a call. In the tuned build
// that call goes to the assembly, which also takes the lock, or else jumps to the slow path
// in this file.

// portableFast says that the fast paths that are written in Go may be used: tracing is off,
// and the caller's ID is quick to find.
var portableFast sys.Flag

// NilUnlessTracing lets a fast path learn in one comparison that a pointer is nil and that
// tracing is off. While tracing is on, it is an address that no such pointer has.
var NilUnlessTracing unsafe.Pointer

func init() { SetTracing(false) }

// SetTracing turns tracing on or off. While it is on, every lock call takes a slow path
// that tells [watch.Holds]. Calls of SetTracing must not overlap.
func SetTracing(on bool) {
	// A hold that the tracer knows of must not be released by a fast path.
	if on {
		NilUnlessTracing = unsafe.Pointer(&portableFast)
	} else {
		watch.Tracing.Set(false)
		NilUnlessTracing = nil
	}
	portableFast.Set(!on && sys.HasQuickSelf)
	useAssembly(!on)
	watch.Tracing.Set(on)
}

// Lock takes a mutex for the calling goroutine. Only the tuned build may call it.
func (l *Lock) Lock() { lockFast(l) }

// LockPortably is Lock for the other builds. It must be passed [sys.QuickSelf] and
// [LockSlow].
func (l *Lock) LockPortably(self func() int64, slow func(*Lock)) {
	if sys.Race || !portableFast.Raw || l.record.Load() != nil || !l.word.CompareAndSwap(0, uint64(self()<<ownerShift|oneHold)) {
		slow(l)
	}
}

// LockSlow takes the mutex after Lock or LockPortably has failed to.
//
// It has Acquire written out, so that it sleeps in this very frame. The runtime may allocate as a
// goroutine first sleeps, and from any deeper its slow path would outgrow a new goroutine's stack.
func LockSlow(l *Lock) {
	id, r := sys.Self(), l.record.Load()
	if r.favoursMutex(l, id, 0) && (r.storeHolds(1) || l.confirmEntry(r)) {
		return
	}
	if sys.Race || watch.Tracing.Get() {
		_ = l.Acquire(watch.Plain, id, Mutex)
		return
	}
	if !l.Enter(id, Mutex) && !l.Spin(id, Mutex) {
		w := l.begin(watch.Plain, id, Mutex)
		for woken := false; !l.stepPlainly(w, woken); woken = true {
			w.ParkPlainly()
		}
		_ = w.End(true)
	}
	l.acquired(id, Mutex, nil)
}

// favoursMutex reports whether l is biased to id, has this many holds, and has nobody to tell of a change.
// The slow paths of a mutex test that first, since going through their usual calls would double its time.
func (r *record) favoursMutex(l *Lock, id sys.ID, holds uint64) bool {
	return !sys.Race && r.favours(l, id) && r.holds.Load() == holds && !watch.Tracing.Get()
}

// Grab runs only the fast path of Lock, and reports whether that took the mutex. It can
// fail on a free lock, so the caller must go on to a slow path.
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

// LockPair grabs a mutex, and changes the word that follows it in memory from 0 to PairTaken.
// If either step fails, PairSlow does the rest, and may block. One call for the two steps makes
// a read-write lock's write a tenth faster. Only the tuned build may call it.
func (l *Lock) LockPair() { pairFast(l, false) }

// PairTaken is what LockPair stores.
const PairTaken = 1

// PairSlow finishes a LockPair, which may have grabbed the mutex. Package rw sets it.
var PairSlow func(l *Lock, grabbed bool)

func pairSlow(l *Lock, grabbed bool) { PairSlow(l, grabbed) }

// LockContext takes the lock under the rules of kind. It fails if ctx is done already, and
// otherwise only as [Lock.Take] does.
func (l *Lock) LockContext(ctx context.Context, kind Kind) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if kind != Monitor {
		grabbed := l.Grab()
		if grabbed {
			return nil
		}
	}
	return l.Acquire(ctx, sys.Self(), kind)
}

// Unlock is the fast path that releases a mutex. It calls slow, with the word that it
// found, if it could not release the mutex or if the release has more to do.
//
// The low 16 bits of a word equal oneHold if it has one hold and no flag. The index of
// gates is [Lock.Gate], written out to fit the inliner's budget. One test of a sum says that
// the gate is open and the record nil, since no record's address is as small as gateOpen.
func (l *Lock) Unlock(slow func(*Lock, Word)) {
	if sys.Tuned {
		w := l.word.Load()
		if uint16(w) == oneHold {
			l.word.StoreLight(0)
			gate := gates[uint8(uintptr(unsafe.Pointer(l))/sys.CacheLine)].LoadLight()
			if gate+uint64(uintptr(unsafe.Pointer(l.record.Load()))) == gateOpen {
				return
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

// UnlockSlow finishes an Unlock that found the word w. It panics if the mutex is not
// locked.
//
// If w is just one hold, that has been released by a light store. So UnlockSlow makes a barrier
// unless the gate is open, and then reads the signal. Each release of a lock that has a class or a shut
// gate comes this way, which is why the usual cases are written out.
func UnlockSlow(l *Lock, w Word) {
	if uint16(w) != oneHold {
		if l.releaseCareful(w, Mutex) {
			return
		}
		id, r := sys.Self(), l.record.Load()
		if !w.Biased() || !r.favoursMutex(l, id, 1) || !r.storeHolds(0) && !l.confirmExit(r) {
			l.unlockOther(w, id)
		}
		return
	}
	if sys.Tuned && !l.Gate().IsOpen() && !barrier(w.Owner()) {
		l.Gate().PayBarrier(w.Owner())
	}
	if l.signal()&(wake|passing) != 0 {
		l.heedSignal(w.Owner())
	}
}

// releaseCareful is a short cut through Relinquish for a class that is BiasOff. It reports whether the word
// was still w, which is one careful hold, and has been released.
func (l *Lock) releaseCareful(w Word, kind Kind) (released bool) {
	released = sys.Tuned && uint16(w) == oneHold|careful && !watch.Tracing.Get() && l.word.CompareAndSwap(uint64(w), uint64(kind.idle()))
	if released && l.signal()&(wake|passing) != 0 {
		l.heedSignal(w.Owner())
	}
	return released
}

// afterRelease finishes the release of id's hold by a light store.
func (l *Lock) afterRelease(id sys.ID) { UnlockSlow(l, HeldBy(id, 1)) }

// unlockOther is UnlockSlow for a word w that is not just one hold. Only the portable Unlock has
// released such a word.
func (l *Lock) unlockOther(w Word, id sys.ID) {
	if sys.Tuned || w == 0 {
		must(l.Relinquish(id, Mutex))
		return
	}
	if w&marked != 0 {
		watch.Waits.Released(l.Address())
	}
	l.heedSignal(w.Owner())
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

// enterSlow and exitSlow take over from the fast paths of a monitor. If the fast path
// stored a hold count to a bias and then failed its check, r is that bias's record, and the
// store may or may not have counted. Otherwise r is nil.

func enterSlow(l *Lock, r *record) {
	if r == nil || !l.confirmEntry(r) {
		_ = l.Acquire(watch.Plain, sys.Self(), Monitor)
	}
}

func exitSlow(l *Lock, r *record) {
	if r != nil && l.confirmExit(r) {
		return
	}
	if id, w := sys.Self(), l.load(); w.Owner() != id || !l.releaseCareful(w, Monitor) {
		must(l.Relinquish(id, Monitor))
	}
}

// exitReleased is where the assembly jumps once it has released a monitor, if the signal is
// raised or the gate may be due to open.
func exitReleased(l *Lock, _ *record) { l.afterRelease(sys.Self()) }
