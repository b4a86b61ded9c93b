// Package prom exports the counters of each [synchronized.Class] to Prometheus.
//
//	prometheus.MustRegister(prom.NewCollector())
//
// Every metric has one label, class. The locks that have none are under "default".
// No key is ever a label, so the number of series doesn't grow with the keys.
//
//	synchronized_lock_wait_seconds             histogram  waits that have ended
//	synchronized_lock_waits_given_up_total     counter    those that a context ended
//	synchronized_lock_waiters                  gauge      waits that are going on
//	synchronized_lock_inflations_total         counter    these four are as in [synchronized.Stats]
//	synchronized_lock_revocations_total        counter
//	synchronized_lock_bulk_rebiases_total      counter
//	synchronized_lock_bulk_revocations_total   counter
package prom

import (
	"strings"

	"github.com/go-synchronized/synchronized"
	"github.com/prometheus/client_golang/prometheus"
)

func describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("synchronized_lock_"+name, help, []string{"class"}, nil)
}

var waitSeconds = describe("wait_seconds", "How long calls queued for a lock, whether or not they got it.")

var plain = [...]struct {
	desc  *prometheus.Desc
	kind  prometheus.ValueType
	value func(*synchronized.Stats) uint64
}{
	{describe("waits_given_up_total", "Calls that were queued for a lock when their context ended."),
		prometheus.CounterValue, func(s *synchronized.Stats) uint64 { return s.GaveUp }},
	{describe("waiters", "Calls that are queued for a lock now."),
		prometheus.GaugeValue, func(s *synchronized.Stats) uint64 { return uint64(s.Queued) }},
	{describe("inflations_total", "Times that a lock came to have queues."),
		prometheus.CounterValue, func(s *synchronized.Stats) uint64 { return s.Inflations }},
	{describe("revocations_total", "Biases that were ended one at a time."),
		prometheus.CounterValue, func(s *synchronized.Stats) uint64 { return s.Revocations }},
	{describe("bulk_rebiases_total", "Times that every bias in the class lapsed."),
		prometheus.CounterValue, func(s *synchronized.Stats) uint64 { return s.BulkRebiases }},
	{describe("bulk_revocations_total", "Times that the class stopped biasing."),
		prometheus.CounterValue, func(s *synchronized.Stats) uint64 { return s.BulkRevocations }},
}

// NewCollector returns a collector of the counters of all of [synchronized.Classes],
// those that are made later included. It needs no diagnostic setting, and a scrape
// doesn't stop the world.
//
// Classes that have one name are summed. If the garbage collector frees one of them,
// the sum falls, and Prometheus takes that for a restart. So make each class once.
func NewCollector() prometheus.Collector { return collector{} }

type collector struct{}

func (collector) Describe(descs chan<- *prometheus.Desc) {
	descs <- waitSeconds
	for _, m := range plain {
		descs <- m.desc
	}
}

func (collector) Collect(metrics chan<- prometheus.Metric) {
	byName := map[string][]synchronized.Stats{}
	for _, c := range synchronized.Classes() {
		name := strings.ToValidUTF8(c.Name(), "\uFFFD") // Any other label would fail the scrape.
		byName[name] = append(byName[name], c.Stats())
	}
	for name, all := range byName {
		metrics <- histogram(name, all)
		for _, m := range plain {
			var sum uint64
			for i := range all {
				sum += m.value(&all[i])
			}
			metrics <- prometheus.MustNewConstMetric(m.desc, m.kind, float64(sum), name)
		}
	}
}

func histogram(name string, all []synchronized.Stats) prometheus.Metric {
	var count uint64
	var seconds float64
	buckets := map[float64]uint64{}
	for _, s := range all {
		count, seconds = count+s.Waits, seconds+s.TimeWaited.Seconds()
		var within uint64
		for i, n := range s.WaitTimes[:len(s.WaitTimes)-1] { // The last is +Inf, which is implied.
			within += n
			buckets[s.WaitTimes.Bound(i).Seconds()] += within
		}
	}
	return prometheus.MustNewConstHistogram(waitSeconds, count, seconds, buckets, name)
}
