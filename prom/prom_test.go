package prom_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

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
