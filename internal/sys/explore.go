//go:build explore

package sys

import (
	"sync"
	"time"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/explore"
)

// This file stands in for those that are tagged !explore, which document each
// name in full.

// Shards is few, so that tasks share them.
const Shards = 2

// Tuned follows the machine that is being explored.
var Tuned bool

func init() {
	explore.OnMachine = func(m explore.Machine) { Tuned, PendingUnparks = m != explore.Portable, 0 }
}

// PendingUnparks counts those of this schedule that no sleep has taken.
var PendingUnparks int

var QuickSelf, HasQuickSelf = func() int64 { return int64(Self()) }, true

var off, on = explore.Value{}, explore.Value{N: 1}

// A Uint64 is a shared word.
type Uint64 struct{ w explore.Word }

func (u *Uint64) Load() uint64        { return u.w.Load().N }
func (u *Uint64) LoadLight() uint64   { return u.Load() }
func (u *Uint64) Store(v uint64)      { u.w.Store(explore.Value{N: v}) }
func (u *Uint64) StoreLight(v uint64) { u.w.StoreLight(explore.Value{N: v}) }

func (u *Uint64) Swap(v uint64) (old uint64) {
	u.w.Update(func(found explore.Value) (explore.Value, bool) {
		old = found.N
		return explore.Value{N: v}, true
	})
	return old
}

func (u *Uint64) CompareAndSwap(old, v uint64) bool {
	return swap(&u.w, explore.Value{N: old}, explore.Value{N: v})
}

func (u *Uint64) Add(delta int64) uint64 {
	sum, _ := u.w.Update(func(v explore.Value) (explore.Value, bool) {
		return explore.Value{N: v.N + uint64(delta)}, true
	})
	return sum.N
}

// A Pointer is a shared pointer.
type Pointer[T any] struct{ w explore.Word }

func (p *Pointer[T]) Load() *T                      { return (*T)(p.w.Load().P) }
func (p *Pointer[T]) LoadLight() *T                 { return p.Load() }
func (p *Pointer[T]) Store(v *T)                    { p.w.Store(pointer(v)) }
func (p *Pointer[T]) StoreLight(v *T)               { p.w.StoreLight(pointer(v)) }
func (p *Pointer[T]) CompareAndSwap(old, v *T) bool { return swap(&p.w, pointer(old), pointer(v)) }

// Word is for the interpreter of assembly.
func (u *Uint64) Word() *explore.Word     { return &u.w }
func (p *Pointer[T]) Word() *explore.Word { return &p.w }

func pointer[T any](p *T) explore.Value { return explore.Value{P: unsafe.Pointer(p)} }

func swap(w *explore.Word, old, v explore.Value) bool {
	_, ok := w.Update(func(found explore.Value) (explore.Value, bool) { return v, found == old })
	return ok
}

// A Cell is a plain variable, and is checked for races.
type Cell[T any] = explore.Plain[T]

// A Hint is seen by every task at once, and orders nothing.
type Hint = explore.Hint

// A Flag never changes while a scenario runs.
type Flag struct{ Raw bool }

func (f *Flag) Get() bool   { return f.Raw }
func (f *Flag) Set(on bool) { f.Raw = on }

// A Weak is a strong pointer, since no collector runs within a schedule.
type Weak[T any] struct{ p *T }

func (w Weak[T]) Value() *T { return w.p }

func MakeWeak[T any](p *T, _ func()) (Weak[T], bool) { return Weak[T]{p}, true }

// Go calls f at once.
func Go(f func()) { f() }

// timer is the function that After was given last, until RingTimer takes it.
var timer Pointer[func()]

// After leaves f to the scenario, which may have a task call [RingTimer].
func After(_ time.Duration, f func()) {
	timer.Store(&f)
	Nudge()
}

var nudged explore.Word

// Nudge ends a call of RingTimer.
func Nudge() { nudged.Store(on) }

// RingTimer waits for a call of After or Nudge, and calls any function that is pending.
func RingTimer() {
	nudged.Await(on, off, nil)
	if f := timer.Load(); f != nil && timer.CompareAndSwap(f, nil) {
		(*f)()
	}
}

// Bubbled is 1 if a scenario has put its tasks in a bubble.
var Bubbled explore.Hint

// A Latch blocks the task that finds it taken.
type Latch struct{ held explore.Word }

func (l *Latch) Lock() { l.held.Await(off, on, nil) }

func (l *Latch) Unlock() {
	if !swap(&l.held, on, off) {
		explore.Failf("unlock of a free latch")
	}
}

// A SpinLatch is a Latch whose Unlock waits in the store buffer.
type SpinLatch struct{ held explore.Word }

func (l *SpinLatch) Lock()         { l.held.Await(off, on, nil) }
func (l *SpinLatch) TryLock() bool { return swap(&l.held, off, on) }
func (l *SpinLatch) Unlock()       { l.held.StoreLight(off) }

// A Parker blocks one task, and checks the rules that the real one relies on.
type Parker struct {
	kind     Cell[ParkKind]
	locker   sync.Locker
	pending  explore.Word
	expected explore.Ghost // 1 from the start of a Park until its Unpark
	untaken  explore.Ghost // 1 from an Unpark until the Park or AbsorbUnpark that takes it
}

func (p *Parker) Prepare(kind ParkKind, l sync.Locker) {
	if p.untaken.Get() != 0 {
		explore.Failf("a parker is reused with an Unpark pending")
	}
	p.expected.Add(-p.expected.Get()) // Its last Park may have been cancelled.
	p.kind.Set(kind)
	p.locker = l
}

func (p *Parker) Kind() ParkKind { return p.kind.Get() }

func (p *Parker) ParkDurably() {
	if p.Kind() != Durable || p.untaken.Get() != 0 {
		explore.Failf("ParkDurably of a parker that is not Durable, or has an Unpark pending")
	}
	p.Park(nil)
}

func (p *Parker) Park(done <-chan struct{}) (unparked bool) {
	if p.kind.Get() != Cancellable {
		done = nil
	}
	p.Depart()
	return p.take(done)
}

func (p *Parker) ParkPlainly() { p.take(nil) }
func (p *Parker) Rearm()       {}

func (p *Parker) Depart() {
	if p.untaken.Get() == 0 && p.expected.Get() == 0 {
		p.expected.Add(1)
	}
	p.locker.Unlock()
}

func (p *Parker) AbsorbUnpark() {
	if p.kind.Get() != Cancellable {
		explore.Failf("AbsorbUnpark of a parker that is not Cancellable")
	}
	p.take(nil)
}

func (p *Parker) take(done <-chan struct{}) bool {
	if !p.pending.Await(on, off, done) {
		return false
	}
	p.untaken.Add(-1)
	PendingUnparks--
	return true
}

func (p *Parker) Relay(uintptr) { p.Unpark() }

func (p *Parker) Unpark() {
	p.kind.Get()
	PendingUnparks++
	p.pending.Store(on)
	if p.expected.Add(-1) != 0 || p.untaken.Add(1) != 1 {
		explore.Failf("an Unpark has no Park to end")
	}
}

// A Pool always reuses the value that it was given last.
type Pool[T any] struct{ top explore.Word }

type pooled[T any] struct {
	value *T
	below explore.Value
}

func (p *Pool[T]) Get() (value *T) {
	if _, ok := p.top.Update(func(top explore.Value) (explore.Value, bool) {
		if top.P == nil {
			return top, false
		}
		n := (*pooled[T])(top.P)
		value = n.value
		return n.below, true
	}); !ok {
		return new(T)
	}
	return value
}

func (p *Pool[T]) Put(value *T) {
	p.top.Update(func(top explore.Value) (explore.Value, bool) { return pointer(&pooled[T]{value, top}), true })
}

// Stripe ignores the bits of hash, so that no schedule depends on an address.
func Stripe(hash uint64, bits uint) int { return explore.Stripe(hash) % (1 << bits) }

// Self returns the number of the task, or a higher one outside any.
func Self() ID {
	if task := explore.Task(); task != 0 {
		return ID(task)
	}
	return 9
}

func WantFence() FenceState { return FenceReady }
func fenceAllCores()        { explore.Fence() }

// A BackOff only yields.
type BackOff struct{}

func (BackOff) Wait() { explore.Yield() }

// Spin looks once.
func Spin(word *Uint64, taken uint64, _ Aside, try func() bool) bool {
	return word.Load()&taken == 0 && try()
}

// Soon looks once too.
func Soon(_ time.Duration, happened func() bool) bool { return happened() }

func CountBarrier(count *Hint) int64      { return count.CountBarrier() }
func Barrier()                            { explore.Barrier() }
func CanSpin() bool                       { return false }
func Processors() int                     { return 1 }
func CountProcessors()                    {}
func Now() time.Duration                  { return explore.Now() - time.Duration(Bubbled.Get())*time.Hour }
func Since(t time.Duration) time.Duration { return Now() - t }
func Yield()                              { explore.Yield() }
func OwnBubble() Bubble                   { return 0 }
func InBubble() bool                      { return Bubbled.Get() != 0 }
func Closed(done <-chan struct{}) bool    { return explore.Closed(done) }
func Displace()                           {}
func Pause(time.Duration)                 {}

// There is nothing here to hide from the race detector.
var _, _ = hide, show
