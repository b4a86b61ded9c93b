package prom_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/prom"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
)

func ExampleNewCollector() {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prom.NewCollector())
	admin := http.NewServeMux()
	admin.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
}

func wantLines(t *testing.T, lines ...string) {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(prom.NewCollector())
	w := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, httptest.NewRequest("GET", "/metrics", nil))
	text, _ := io.ReadAll(w.Body)
	for _, line := range lines {
		if !strings.Contains(string(text), "\nsynchronized_lock_"+line) {
			t.Fatalf("%s is not in\n%s", line, text)
		}
	}
}

func TestTheLinterFindsNothing(t *testing.T) {
	problems, err := testutil.CollectAndLint(prom.NewCollector())
	if err != nil || len(problems) > 0 {
		t.Errorf("got %v and %v", problems, err)
	}
	wantLines(t, `waiters{class="default"} 0`, `wait_seconds_count{class="default"} `)
}

func TestClassesOfOneNameAreSummed(t *testing.T) {
	name := fmt.Sprint("paths ", time.Now().UnixNano())
	series := func(metric, rest string) string { return fmt.Sprintf("%s{class=%q%s\n", metric, name, rest) }
	synctest.Test(t, func(t *testing.T) {
		var locks [2]synchronized.Keyed[string]
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		for i := range locks {
			locks[i].SetClass(synchronized.NewClass(name, synchronized.ClassOptions{}))
			locks[i].Lock("secret")
			for _, ctx := range []context.Context{ctx, t.Context()} {
				go locks[i].DoContext(ctx, "secret", func() error { return nil })
			}
		}
		synctest.Wait()
		wantLines(t, series("waiters", "} 4"), series("wait_seconds_count", "} 0"))
		time.Sleep(time.Minute)
		for i := range locks {
			locks[i].Unlock("secret")
		}
		synctest.Wait()
		wantLines(t, series("waiters", "} 0"), series("waits_given_up_total", "} 2"), series("inflations_total", "} 2"),
			series("wait_seconds_bucket", `,le="0.1"} 0`), series("wait_seconds_bucket", `,le="0.25"} 2`),
			series("wait_seconds_bucket", `,le="10"} 2`), series("wait_seconds_bucket", `,le="+Inf"} 4`),
			series("wait_seconds_sum", "} 120.4"))
		runtime.KeepAlive(&locks)
	})
}

func TestAnyNameStaysText(t *testing.T) {
	var classes []*synchronized.Class
	for _, name := range []string{"a\"} 1\nb\\", "\xff", "\xfe", "", "default"} {
		classes = append(classes, synchronized.NewClass(name, synchronized.ClassOptions{}))
	}
	wantLines(t, `waiters{class="a\"} 1\nb\\"} 0`, "waiters{class=\"\uFFFD\"} 0", `waiters{class=""} 0`)
	problems, err := testutil.CollectAndLint(prom.NewCollector())
	locktest.Equal(t, "the linter's findings", fmt.Sprint(problems, err), "[] <nil>")
	runtime.KeepAlive(classes)
}

// value scrapes a counter, or the sum of a histogram. class is "" for a metric with no label.
func value(t *testing.T, c prometheus.Collector, metric, class string) float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	families, err := registry.Gather()
	locktest.Is(t, err, nil)
	for _, f := range families {
		for _, m := range f.Metric {
			if f.GetName() == "synchronized_lock_"+metric && (class == "" || m.Label[0].GetValue() == class) {
				return m.GetCounter().GetValue() + m.GetHistogram().GetSampleSum()
			}
		}
	}
	t.Fatalf("there is no %s for class %q", metric, class)
	return 0
}

// keepWaiting has some calls wait for a new lock of a new class, by a fake clock.
func keepWaiting(t *testing.T, name string, calls int, each time.Duration) *synchronized.Class {
	class := synchronized.NewClass(name, synchronized.ClassOptions{})
	synctest.Test(t, func(t *testing.T) {
		var m synchronized.Mutex
		m.SetClass(class)
		m.Lock()
		ctx, cancel := context.WithTimeout(t.Context(), each)
		defer cancel()
		for range calls {
			go m.LockContext(ctx)
		}
		<-ctx.Done()
		synctest.Wait()
		m.Unlock()
	})
	return class
}

func TestASumOutgrowsADuration(t *testing.T) {
	const calls, each = 100, 50 * 365 * 24 * time.Hour
	name := fmt.Sprint("ages ", time.Now().UnixNano())
	class := keepWaiting(t, name, calls, each)
	if got, want := value(t, prom.NewCollector(), "wait_seconds", name), calls*each.Seconds(); math.Abs(got-want) > 1 {
		t.Errorf("the sum is %v, want %v", got, want)
	}
	locktest.Equal(t, "TimeWaited", class.Stats().TimeWaited, math.MaxInt64)
}

func TestASumDoesNotFallWhenAClassIsFreed(t *testing.T) {
	name, c := fmt.Sprint("tenants ", time.Now().UnixNano()), prom.NewCollector()
	kept, dropped := keepWaiting(t, name, 1, time.Second), keepWaiting(t, name, 2, time.Second)
	locktest.Equal(t, "the sum", value(t, c, "wait_seconds", name), 3)
	gone := weak.Make(dropped)
	locktest.Collected(t, "a class is freed", func() bool { return gone.Value() == nil })
	added := keepWaiting(t, name, 4, time.Second)
	locktest.Equal(t, "the sum", value(t, c, "wait_seconds", name), 7)
	locktest.Equal(t, "the waits given up", value(t, c, "waits_given_up_total", name), 7)
	runtime.KeepAlive([]any{kept, added})
}

func TestDeadlocksAndStallsAreCounted(t *testing.T) {
	reported := make(chan synchronized.ReportKind, 10)
	defer synchronized.OnReport(func(r synchronized.Report) { reported <- r.Kind })()
	defer synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, StallAfter: time.Millisecond})()
	c := prom.NewCollector()
	deadlocks, stalls := value(t, c, "deadlocks_total", ""), value(t, c, "stalls_total", "")
	wantGrowth := func(wantDeadlocks, wantStalls float64) {
		t.Helper()
		locktest.Equal(t, "deadlocks", value(t, c, "deadlocks_total", "")-deadlocks, wantDeadlocks)
		locktest.Equal(t, "stalls", value(t, c, "stalls_total", "")-stalls, wantStalls)
	}

	var g synchronized.Guarded[int]
	var entrant *locktest.Call
	g.Do(func(*int) {
		locktest.Is(t, g.DoContext(t.Context(), func(*int) error { return nil }), synchronized.ErrDeadlock)
		locktest.Equal(t, "the report", <-reported, synchronized.Deadlock)
		wantGrowth(1, 0)
		entrant = locktest.Go(t, func() { g.Store(1) })
		locktest.Equal(t, "the report", <-reported, synchronized.Stall)
		wantGrowth(1, 1)
	})
	entrant.Wait()
}
