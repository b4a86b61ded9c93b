//go:build linux && amd64 && gc && !race && !explore

package lock

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A start is a state in which a call can find a lock.
type start struct {
	word     mark.Word
	record   string // "none", "shared", "own", or "copied" from another lock
	favoured sys.ID
	holds    uint64 // in the record, as a biased count and as a spilled one
	bias     Bias
	epoch    string // "current", "lapsed", or "closed" by a bulk revoke
	watched  bool
}

func starts(self sys.ID) (all []start) {
	// The others differ from self only at one end of an ID.
	for _, owner := range []sys.ID{0, self, self ^ 1, self | 1<<(sys.IDBits-1)} {
		for low := range mark.Word(1 << mark.StreakShift) {
			for _, streak := range []int{0, mark.MaxStreak - 1, mark.MaxStreak} {
				w := (mark.Owned(owner) | low).WithStreak(streak)
				if w.Is(mark.Biased) || w.Held() && owner == 0 {
					continue
				}
				all = append(all,
					start{word: w, record: "own", holds: uint64(mark.Spilled)},
					start{word: w, record: "own", holds: MaxHolds, watched: true})
				if w.Holds() < mark.Spilled {
					all = append(all, start{word: w, record: "none"}, start{word: w, record: "copied", favoured: self, holds: 1})
				}
			}
		}
		for _, epoch := range []string{"current", "lapsed", "closed"} {
			s := start{word: mark.Owned(owner) | mark.Biased, record: "shared", bias: BiasEager, epoch: epoch}
			all = append(all, s)
			for _, s.record = range []string{"own", "copied"} {
				for _, s.favoured = range []sys.ID{0, owner} {
					for _, s.holds = range []uint64{0, 1, 2, uint64(mark.Spilled), MaxHolds - 1, MaxHolds} {
						all = append(all, s)
					}
				}
			}
		}
	}
	return all
}

func (s start) newLock() *Lock {
	l, c := new(Lock), NewClass(Policy{Bias: s.bias, RebiasThreshold: 20, RevokeThreshold: 40})
	l.word.Store(uint64(s.word))
	if s.record != "none" {
		l.record.Store(&c.shared)
	}
	if s.record == "own" || s.record == "copied" {
		r := l.ownRecord()
		r.favoured.Store(uint64(s.favoured))
		r.holds.Store(s.holds)
		r.spill.Store(s.holds)
		if s.record == "copied" {
			r.lock.Set(l.address() + 16)
		}
	}
	if s.epoch == "lapsed" || s.epoch == "closed" {
		c.fenced.Store(c.epoch.Add(1))
	}
	if s.epoch == "closed" {
		c.closed.Store(1)
	}
	return l
}

// An outcome is everything that a call can change.
type outcome struct {
	Word                          mark.Word
	SameRecord, Queued            bool
	Favoured, Holds, Epoch, Spill uint64 // in the record that the lock began with
	Biases, Revocations           uint64
	Panic                         string
}

// run makes a call on a new lock. If that may block, it is let in once it has queued.
func (s start) run(call func(*Lock), mayBlock bool) (o outcome) {
	l := s.newLock()
	first := l.record.Load()
	if s.watched {
		l.watchers().Add(1)
		defer l.watchers().Add(-1)
	}
	var returned atomic.Bool
	var releaser sync.WaitGroup
	if mayBlock {
		releaser.Go(func() {
			for !o.Queued && !returned.Load() {
				q := l.latch()
				if o.Queued = !q.Empty(); o.Queued {
					l.settle(q, release|handOver)
				}
				q.Unlock()
				runtime.Gosched()
			}
		})
	}
	func() {
		defer func() { o.Panic = fmt.Sprint(recover()) }()
		call(l)
	}()
	returned.Store(true)
	releaser.Wait()

	o.Word, o.SameRecord = l.load(), l.record.Load() == first
	o.Biases, o.Revocations = l.Class().Count(Biases), l.Class().Count(Revocations)
	if first != nil {
		o.Favoured, o.Holds, o.Epoch, o.Spill = first.favoured.Load(), first.holds.Load(), first.epoch.Load(), first.spill.Load()
	}
	return o
}

func withContext(t *testing.T, call func(*Lock, *record, context.Context) error) func(*Lock, *record) {
	return func(l *Lock, r *record) {
		if err := call(l, r, t.Context()); err != nil {
			t.Errorf("a call with a live context: %v", err)
		}
	}
}

// truthful checks that a try reports true exactly when it gains a hold.
func truthful(t *testing.T, try func(*Lock, *record) bool) func(*Lock, *record) {
	return func(l *Lock, r *record) {
		before := l.Holds(sys.Self())
		if got := try(l, r); got != (l.Holds(sys.Self()) > before) {
			t.Errorf("a try reports %v, and the holds go from %d to %d", got, before, l.Holds(sys.Self()))
		}
	}
}

const registerPrivateExpedited = 1 << 4

func TestAssemblyHearsThatTheFenceIsReady(t *testing.T) {
	locktest.Isolated(t, func() {
		if _, _, errno := unix.Syscall(unix.SYS_MEMBARRIER, registerPrivateExpedited, 0, 0); errno != 0 {
			t.Skip("the kernel refuses membarrier:", errno)
		}
		plain := func() bool { return asmSettings.Load()&plainStores != 0 }
		locktest.Equal(t, "whether its stores are plain before anyone asks", plain(), false)
		sys.WantFence()
		locktest.Until(t, "the assembly's stores are plain", plain)
	}, "SYNCHRONIZED=")
}

func TestAssemblyHearsThatTheFenceIsWithdrawn(t *testing.T) {
	locktest.Isolated(t, func() {
		// This process has not registered, so the kernel refuses its fence.
		sys.FenceState().Store(sys.FenceReady)
		usePlainStores(true)
		sys.Fence()
		locktest.Equal(t, "whether its stores are plain", asmSettings.Load()&plainStores != 0, false)
	}, "SYNCHRONIZED=")
}

func TestAssemblyAgreesWithGo(t *testing.T) {
	if sys.IDOffset() == 0 {
		t.Fatal("the assembly is off, since it can't find a goroutine's ID in this release of Go")
	}
	// The test sets the fence's state itself. If the kernel refuses this, a fence
	// fails in the same way for both sides.
	const fenceUnavailable = sys.FenceReady - 1
	_, _, _ = unix.Syscall(unix.SYS_MEMBARRIER, registerPrivateExpedited, 0, 0)
	setFence := func(state uint32) {
		sys.FenceState().Store(state)
		usePlainStores(state == sys.FenceReady)
	}
	defer setFence(sys.FenceState().Load())

	self := sys.Self()
	for _, call := range []struct {
		name       string
		takes      Kind
		fast, slow func(*Lock, *record)
	}{
		{"Enter", Monitor, enterFast, enterSlow},
		{"Lock", Mutex, lockFast, lockSlow},
		{"EnterContext", Monitor, withContext(t, enterContextFast), withContext(t, enterContextSlow)},
		{"LockContext", Mutex, withContext(t, lockContextFast), withContext(t, lockContextSlow)},
		{"TryLock", 0, truthful(t, tryLockFast), truthful(t, tryLockSlow)},
		{"Exit", 0, exitFast, exitSlow},
		{"Unlock", 0, unlockFast, unlockSlow},
	} {
		for _, s := range starts(self) {
			mayBlock := false
			if call.takes != 0 {
				s.run(func(l *Lock) { mayBlock = !l.Try(self, call.takes) }, false)
			}
			for _, fence := range []uint32{fenceUnavailable, sys.FenceReady} {
				setFence(fence)
				want := s.run(func(l *Lock) { call.slow(l, nil) }, mayBlock)
				setFence(fence)
				if got := s.run(func(l *Lock) { call.fast(l, nil) }, mayBlock); got != want {
					t.Fatalf("%s by %d, with fence state %d, on %v %+v:\nassembly: %+v\nGo:       %+v", call.name, self, fence, s.word, s, got, want)
				}
			}
		}
	}
}
