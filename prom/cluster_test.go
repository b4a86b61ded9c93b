package prom

import (
	"fmt"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/internal/clusterstats"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
)

func TestClusterMetrics(t *testing.T) {
	prefix := fmt.Sprint("/a \"quoted\"\n\xff", time.Now().UnixNano())
	c := clusterstats.For(prefix)
	for range 7 {
		c.BeginHold()
		c.BeginWait()
	}
	c.EndHold()
	c.EndWait(time.Second, false)
	c.EndWait(2*time.Second, true)
	c.EndWait(time.Hour, true)
	clusterstats.For(prefix).LoseLease()

	collector := clusterCollector{}
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collector)
	w := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, httptest.NewRequest("GET", "/metrics", nil))
	label := fmt.Sprintf("prefix=%q", strings.ToValidUTF8(prefix, "\uFFFD"))
	for _, line := range []string{
		"holds_total{%s} 7", "held{%s} 6", "waiters{%s} 4", "waits_given_up_total{%s} 2", "leases_lost_total{%s} 1",
		"wait_seconds_count{%s} 3", "wait_seconds_sum{%s} 3603",
		`wait_seconds_bucket{%s,le="0.5"} 0`, `wait_seconds_bucket{%s,le="1"} 1`, `wait_seconds_bucket{%s,le="300"} 2`,
	} {
		if want := fmt.Sprintf("\nsynchronized_cluster_"+line+"\n", label); !strings.Contains(w.Body.String(), want) {
			t.Fatalf("%s is not in\n%s", want, w.Body)
		}
	}
	if problems, err := testutil.CollectAndLint(collector); err != nil || len(problems) > 0 {
		t.Errorf("the linter found %v and %v", problems, err)
	}
}

func TestNoUserBuildsEtcd(t *testing.T) {
	deps, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(deps), "clusterstats") || strings.Contains(string(deps), "etcd") {
		t.Errorf("got error %v, and the dependencies\n%s", err, deps)
	}
}
