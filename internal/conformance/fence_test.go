//go:build linux && amd64 && !go1.28 && !race && !synchronized_portable && !explore

package conformance_test

import (
	"context"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Each of these runs in a new process, which may put a seccomp filter on itself.

// filterMembarrier has the kernel answer this process's membarrier calls with
// action, from now on.
func filterMembarrier(t *testing.T, action uint32) {
	program := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_MEMBARRIER, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: action},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Skip("the kernel takes no seccomp filter:", err)
	}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 || thread != 0 {
		t.Skipf("the kernel takes no seccomp filter: %v, thread %d", errno, thread)
	}
}

const (
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	// forbid ends the process with a trace that shows who called.
	forbid = unix.SECCOMP_RET_TRAP

	membarrierPrivateExpedited = 1 << 3
)

func membarrier(command uintptr) (uintptr, syscall.Errno) {
	result, _, errno := unix.Syscall(unix.SYS_MEMBARRIER, command, 0, 0)
	return result, errno
}

func needMembarrier(t *testing.T) {
	if commands, errno := membarrier(0); errno != 0 || commands&membarrierPrivateExpedited == 0 {
		t.Skip("this kernel has no private expedited membarrier")
	}
}

// tune returns a lock that is biased to the caller, once its stores are plain.
func tune(t *testing.T) *synchronized.Mutex {
	needMembarrier(t)
	m := new(synchronized.Mutex)
	biased.reach(t, m)
	return m
}

func runLockTests(t *testing.T) {
	for _, test := range []func(*testing.T){
		TestA1_DoReleasesHoweverItEnds,
		TestA2_WaiterHoldsTheLockOnlyIfItSucceeds,
		TestA7_OneLockGuardsItsData,
		TestB1_HolderReenters,
		TestB4_WaitGivesUpEveryHoldAndTakesThemBack,
		TestD1_AnyGoroutineUnlocksAMutex,
		TestE1_ReadersShareAndAWriterExcludes,
		TestStressRevocation,
		TestStressLightRelease,
		TestStressEverythingAtOnce,
	} {
		t.Run("", test)
	}
}

const defaults = "SYNCHRONIZED="

func TestTunedPathIsInUse(t *testing.T) {
	if locktest.InChild(t) {
		m := tune(t)
		if sys.IDOffset() == 0 {
			t.Fatal("the assembly can't find the goroutine's id")
		}
		filterMembarrier(t, forbid)
		repeat(1000, func() { m.Do(nothing) })
		os.Stdout.WriteString("the favoured goroutine needs no fence\n")
		locktest.Elsewhere(t, m.Lock)
		return
	}
	output, _ := locktest.Rerun(t, defaults)
	if strings.Contains(output, "--- SKIP") {
		t.Skip(output)
	}
	for _, want := range []string{"needs no fence", "SIGSYS", "sys.Fence"} {
		if !strings.Contains(output, want) {
			t.Fatalf("a revocation should call membarrier, and nothing before it; no %q in\n%s", want, output)
		}
	}
}

func TestFallbackBiasOffNeverCallsMembarrier(t *testing.T) {
	locktest.Isolated(t, func() {
		if _, errno := membarrier(membarrierPrivateExpedited); errno == 0 {
			t.Error("the process has registered for fences")
		}
		filterMembarrier(t, forbid)
		for _, m := range []*synchronized.Monitor{new(synchronized.Monitor), eagerMonitor(eagerClass())} {
			repeat(20_000, func() { m.Do(nothing) })
			wantState(t, m, synchronized.Unlocked)
			locktest.Equal(t, "whether its release is light", engineOf(m).Gate().IsOpen(), false)
		}
		runLockTests(t)
	}, "SYNCHRONIZED=bias=0")
}

func TestFallbackFenceRefusedFromTheStart(t *testing.T) {
	locktest.Isolated(t, func() {
		filterMembarrier(t, refuse)
		runLockTests(t)
		locktest.Equal(t, "whether stores are plain", canBias(), false)
	}, defaults)
}

func TestFallbackFenceRefusedAfterItWorked(t *testing.T) {
	locktest.Isolated(t, func() {
		tune(t)
		var locks []anyLock
		for range 20 {
			for _, state := range []lockState{biased, light} {
				for _, l := range []anyLock{new(synchronized.Monitor), new(synchronized.Mutex)} {
					state.reach(t, l)
					locks = append(locks, l)
				}
			}
		}
		filterMembarrier(t, refuse)
		for _, l := range locks {
			if !engineOf(l).Inspect().Word.Biased() {
				deflated.reach(t, l)
			}
			count, intruded := 0, make(chan bool, 1)
			go func() {
				intrude(t, l, &count)
				intruded <- true
			}()
			n := hammer(l, &count, func() bool { return len(intruded) > 0 })
			locktest.Equal(t, "the count", count, n+1)
		}
		locktest.Equal(t, "whether stores are plain", canBias(), false)

		m := new(synchronized.Monitor)
		repeat(20_000, func() { m.Do(nothing) })
		wantState(t, m, synchronized.Unlocked)
		runLockTests(t)
	}, defaults)
}

func TestReleasesBecomeLightWithUseAndHeavyWithASleeper(t *testing.T) {
	needBias(t)
	m := new(synchronized.Mutex)
	for range 2 {
		locktest.Until(t, "the release is light", func() bool {
			repeat(1000, func() { m.Do(nothing) })
			return engineOf(m).Gate().IsOpen()
		})
		before := sys.Fences()
		m.Lock()
		repeat(100, func() { m.TryLock() })
		entrants := []*locktest.Call{locktest.Go(t, func() { m.Do(nothing) }).Blocks(), locktest.Go(t, func() { m.Do(nothing) }).Blocks()}
		locktest.Equal(t, "the fences for one hold", sys.Fences()-before, 1)
		m.Unlock()
		locktest.WaitAll(entrants...)
	}
}

// The bound is on a count for each unit of time, so a slow machine only eases it.
func TestA11_NoPatternMakesManyFences(t *testing.T) {
	const never = 1 << 30
	stubborn := synchronized.NewClass("stubborn", synchronized.ClassOptions{Bias: synchronized.BiasEager, RebiasThreshold: never, RevokeThreshold: never})
	mutexes := make([]struct {
		synchronized.Mutex
		_ [48]byte
	}, 300)
	a, b := synchronized.NewOwner("a"), synchronized.NewOwner("b")
	revoke := func(m *synchronized.Monitor) {
		a.Do(m, nothing)
		b.Do(m, nothing)
	}
	for name, round := range map[string]func(i int){
		"polling warm mutexes": func(i int) {
			m := &mutexes[i%len(mutexes)]
			repeat(300, func() { m.Do(nothing) })
			m.Do(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Microsecond)
				defer cancel()
				if m.TryLock() || i%16 == 0 && m.LockContext(ctx) == nil {
					t.Error("a held mutex was taken")
				}
			})
		},
		"revoking in one class": func(int) { revoke(eagerMonitor(stubborn)) },
		"a class for each lock": func(int) { revoke(eagerMonitor(eagerClass())) },
		"earning and revoking": func(int) {
			m := new(synchronized.Monitor)
			repeat(4500, func() { m.Do(nothing) })
			revoke(m)
		},
	} {
		t.Run(name, func(t *testing.T) {
			needBias(t)
			lock.ForgiveFences()
			const burst = 100 + 256 // the credit, and one for each gate
			before, start := sys.Fences(), time.Now()
			for i := 0; time.Since(start) < 200*time.Millisecond || sys.Fences() == before; i++ {
				round(i)
			}
			if n, took := sys.Fences()-before, time.Since(start); n > burst+uint64(took.Milliseconds()) {
				t.Errorf("%d fences in %v", n, took)
			}
		})
	}
}
