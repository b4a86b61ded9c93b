package conformance_test

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// This file has what the tests of reports share, and the tests of delivery and
// settings.

const (
	// never is a stall time for tests that want no timed report.
	never = time.Hour
	// soon is one for tests that wait for such a report.
	soon = 5 * time.Millisecond
)

// An inbox collects a test's reports.
type inbox struct {
	t       *testing.T
	mu      sync.Mutex
	reports []synchronized.Report
}

// diagnose applies d until t ends, with a checker that knows nothing yet.
func diagnose(t *testing.T, d synchronized.Diagnostics) *inbox {
	in := &inbox{t: t}
	t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{}))
	t.Cleanup(synchronized.SetDiagnostics(d))
	t.Cleanup(synchronized.OnReport(func(r synchronized.Report) {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.reports = append(in.reports, r)
	}))
	// A timed report that is under way must not reach the next test.
	t.Cleanup(func() {
		locktest.Until(t, "no sweep is running", func() bool { return !sweeping() })
	})
	return in
}

func sweeping() bool { return strings.Contains(locktest.Stacks(), "waits.(*alarmClock).ring(") }

// sweepsEnd returns once every report that is going to come has been handled.
func sweepsEnd(t *testing.T) {
	t.Helper()
	locktest.Until(t, "no sweep is due", func() bool { return !waits.SweepDue() && !sweeping() && !waits.SweepDue() })
}

func checked(t *testing.T) *inbox {
	return diagnose(t, synchronized.Diagnostics{Check: true, StallAfter: never})
}

// of returns the reports of these kinds so far, or all of them.
func (in *inbox) of(kinds ...synchronized.ReportKind) []synchronized.Report {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.reports), func(r synchronized.Report) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, r.Kind)
	})
}

func (in *inbox) wantNone(kinds ...synchronized.ReportKind) {
	in.t.Helper()
	if reports := in.of(kinds...); len(reports) > 0 {
		in.t.Fatalf("got %d reports, want none; the first is\n%s", len(reports), reports[0])
	}
}

// only returns the one report of this kind that there must be by now.
func (in *inbox) only(kind synchronized.ReportKind) synchronized.Report {
	in.t.Helper()
	reports := in.of(kind)
	if len(reports) != 1 {
		in.t.Fatalf("got %d reports of kind %v, want 1, among\n%v", len(reports), kind, in.of())
	}
	text := reports[0].String()
	if !strings.HasPrefix(text, "synchronized: "+kind.String()+"\n") || strings.Contains(strings.ReplaceAll(text, "internal/conformance", ""), "synchronized/internal/") {
		in.t.Errorf("the report has the wrong title, or the library's own frames:\n%s", text)
	}
	return reports[0]
}

// await is only, once a report of this kind has come.
func (in *inbox) await(kind synchronized.ReportKind) synchronized.Report {
	in.t.Helper()
	locktest.Until(in.t, "there is a report of kind "+kind.String(), func() bool { return len(in.of(kind)) > 0 })
	return in.only(kind)
}

// lineBelow returns the file and line that are n lines below its call.
func lineBelow(n int) string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", file, line+n)
}

func topLine(frames []runtime.Frame) string {
	if len(frames) == 0 {
		return "nowhere"
	}
	return fmt.Sprintf("%s:%d", frames[0].File, frames[0].Line)
}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in\n%s", phrase, text)
		}
	}
}

// numberAfter returns the number that follows phrase in text, or 0.
func numberAfter(text, phrase string) (n int) {
	_, rest, _ := strings.Cut(text, phrase)
	_, _ = fmt.Sscan(rest, &n)
	return n
}

// worldStops counts the times that anything but the collector has stopped the world.
func worldStops() (n uint64) {
	sample := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
	metrics.Read(sample)
	for _, count := range sample[0].Value.Float64Histogram().Counts {
		n += count
	}
	return n
}

// nestLocks takes locks in order, and then releases them.
func nestLocks(locks ...sync.Locker) {
	for _, l := range locks {
		l.Lock()
		defer l.Unlock()
	}
}

func TestG7_HandlerUsesOtherLocks(t *testing.T) {
	checked(t)
	var a, b, log synchronized.Mutex
	var kinds []synchronized.ReportKind
	var keyed synchronized.Keyed[string]
	done := make(chan struct{})
	t.Cleanup(synchronized.OnReport(func(r synchronized.Report) {
		defer close(done)
		keyed.Do("log", func() { log.Do(func() { kinds = append(kinds, r.Kind) }) })
		locktest.Is(t, synchronized.Dump(new(strings.Builder)), nil)
	}))
	nestLocks(&a, &b)
	nestLocks(&b, &a)
	<-done
	locktest.Equal(t, "the reports", fmt.Sprint(kinds), "[lock order]")
}

func TestG7_HandlerUsesTheLockThatCausedTheReport(t *testing.T) {
	run := func(t *testing.T) {
		checked(t)
		var a, b synchronized.Mutex
		handled := make(chan struct{})
		t.Cleanup(synchronized.OnReport(func(synchronized.Report) { b.Do(func() { close(handled) }) }))
		nestLocks(&a, &b)
		nestLocks(&b, &a)
		<-handled
	}
	t.Run("outside a bubble", run)
	t.Run("in a bubble", func(t *testing.T) { synctest.Test(t, run) })
}

func TestG7_HandlerUsesTheLocksOfADeadlock(t *testing.T) {
	diagnose(t, synchronized.Diagnostics{})
	var a, b synchronized.Monitor
	handled := make(chan struct{})
	t.Cleanup(synchronized.OnReport(func(synchronized.Report) {
		a.Do(func() {})
		close(handled)
	}))
	a.Lock()
	other := locktest.Go(t, func() { nestLocks(&b, &a) }).Blocks()
	locktest.Is(t, b.LockContext(t.Context()), synchronized.ErrDeadlock)
	a.Unlock()
	other.Wait()
	<-handled
}

func TestDiagnostics_RestoreBringsBackTheOldSettings(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{})
	var a, b synchronized.Mutex
	invert := func() {
		nestLocks(&a, &b)
		nestLocks(&b, &a)
	}
	restore := synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true})
	synchronized.SetDiagnostics(synchronized.Diagnostics{})()
	invert()
	in.only(synchronized.OrderInversion)
	restore()
	nestLocks(&a, new(synchronized.Mutex))
	invert()
	in.only(synchronized.OrderInversion)

	locktest.Panics(t, nil, func() { synchronized.SetDiagnostics(synchronized.Diagnostics{StallAfter: -1}) }, "StallAfter", "negative")
}

func TestDiagnostics_OneSettingChangesAlone(t *testing.T) {
	want := synchronized.Diagnostics{Check: true, StallAfter: never, NoStalls: true}
	diagnose(t, want)
	d := synchronized.CurrentDiagnostics()
	d.Profile, want.Profile = true, true
	defer synchronized.SetDiagnostics(d)()
	locktest.Equal(t, "the settings", synchronized.CurrentDiagnostics(), want)
}

func TestDiagnostics_SwitchedWhileLocksAreHeld(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{})
	each(t, func(t *testing.T, l anyLock, s subject) {
		var inner synchronized.Mutex
		l.Lock()
		restore := synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, StallAfter: never})
		l.Unlock()
		l.Lock()
		restore()
		l.Unlock()
		defer synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, StallAfter: never})()
		nestLocks(&inner, l) // An inversion, if l were still thought held.
		s.wantFree(t, l)
	})
	in.wantNone()
}

func TestDiagnostics_SwitchedUnderLoad(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{})
	var a synchronized.Monitor
	var b synchronized.RWMutex
	var c synchronized.Mutex
	const workers, rounds = 4, 2000
	n := 0
	locktest.Together(t, workers+1, func(i int) {
		for round := range rounds {
			if i < workers {
				a.Do(func() { n++ })
				nestLocks(&a, b.RLocker(), &c)
				nestLocks(&b, &c)
			} else if round%20 == 0 {
				restore := synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, StallAfter: never})
				runtime.Gosched()
				restore()
			}
		}
	})
	locktest.Equal(t, "the count", n, workers*rounds)
	in.wantNone()
}

func TestDiagnostics_FromTheEnvironment(t *testing.T) {
	output, parent := locktest.Isolated(t, func() {
		var a, b synchronized.Monitor
		nestLocks(&a, &b)
		nestLocks(&b, &a)

		kinds := make(chan synchronized.ReportKind, 8)
		synchronized.OnReport(func(r synchronized.Report) { kinds <- r.Kind })
		a.Lock()
		locktest.Go(t, func() { nestLocks(&b, &a) }).Blocks()
		locktest.Equal(t, "the next report", <-kinds, synchronized.Stall)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for <-kinds != synchronized.Deadlock {
			}
			cancel()
		}()
		locktest.Is(t, b.LockContext(ctx), context.Canceled)
	}, "SYNCHRONIZED= Check=1, stall=5ms,colour=red,reportonly=1")
	if parent {
		wantText(t, output, `ignoring "colour=red"`, "\nsynchronized: lock order\n")
	}
}
