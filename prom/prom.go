// Package prom exports the counters of each [synchronized.Class] to Prometheus.
//
//	prometheus.MustRegister(prom.NewCollector())
//
// These metrics have one label, class. The locks that have none are under "default".
// No key is ever a label, so the number of series doesn't grow with the keys.
//
//	synchronized_lock_wait_seconds             histogram  waits that have ended
//	synchronized_lock_waits_given_up_total     counter    those that a context ended
//	synchronized_lock_waiters                  gauge      waits that are going on
//	synchronized_lock_inflations_total         counter    these four are as in [synchronized.Stats]
//	synchronized_lock_revocations_total        counter
//	synchronized_lock_bulk_rebiases_total      counter
//	synchronized_lock_bulk_revocations_total   counter
//
// These count the process's reports, whoever handles them, and have no label:
//
//	synchronized_lock_deadlocks_total          counter    reports of a [synchronized.Deadlock]
//	synchronized_lock_stalls_total             counter    reports of a [synchronized.Stall]
//
// A process that uses package cluster also gets these, whose label is prefix. The metrics
// of classes leave the cluster's locks out.
//
//	synchronized_cluster_holds_total           counter    keys taken, not counting re-entry
//	synchronized_cluster_held                  gauge      holds that the process has now
//	synchronized_cluster_wait_seconds          histogram  ended waits for a key that was taken
//	synchronized_cluster_waits_given_up_total  counter    those that ended without the key
//	synchronized_cluster_waiters               gauge      waits that are going on
//	synchronized_cluster_leases_lost_total     counter    leases that ended without Close
package prom

import (
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/watch"
	"github.com/prometheus/client_golang/prometheus"
)

func describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("synchronized_lock_"+name, help, []string{"class"}, nil)
}

var waitSeconds = describe("wait_seconds", "How long calls queued for a lock, whether or not they got it.")

var (
	deadlocks = prometheus.NewDesc("synchronized_lock_deadlocks_total", "Reports of a cycle of waits.", nil, nil)
	stalls    = prometheus.NewDesc("synchronized_lock_stalls_total", "Reports of a hold that kept others out for the stall time.", nil, nil)
)

// classMetrics are the metrics of a class that are one number each.
var classMetrics = [...]struct {
	desc  *prometheus.Desc
	kind  prometheus.ValueType
	value func(*counts) uint64
}{
	{describe("waits_given_up_total", "Calls that were queued for a lock when their context ended."),
		prometheus.CounterValue, func(s *counts) uint64 { return s.GaveUp }},
	{describe("waiters", "Calls that are queued for a lock now."),
		prometheus.GaugeValue, func(s *counts) uint64 { return uint64(s.Queued) }},
	{describe("inflations_total", "Times that a lock came to have queues."),
		prometheus.CounterValue, func(s *counts) uint64 { return s.inflations }},
	{describe("revocations_total", "Biases that were ended one at a time."),
		prometheus.CounterValue, func(s *counts) uint64 { return s.revocations }},
	{describe("bulk_rebiases_total", "Times that every bias in the class lapsed."),
		prometheus.CounterValue, func(s *counts) uint64 { return s.bulkRebiases }},
	{describe("bulk_revocations_total", "Times that the class stopped biasing."),
		prometheus.CounterValue, func(s *counts) uint64 { return s.bulkRevocations }},
}

// NewCollector returns a collector of the counters of all of [synchronized.Classes],
// those that are made later included. It needs no diagnostic setting, and a scrape
// doesn't stop the world.
//
// Classes that have one name are summed. What a scrape has seen of one stays in the sum
// after the garbage collector frees it, for as long as the name has a class.
func NewCollector() prometheus.Collector { return new(collector) }

type collector struct{ classes ledger }

func (*collector) Describe(descs chan<- *prometheus.Desc) {
	descs <- waitSeconds
	for _, m := range classMetrics {
		descs <- m.desc
	}
	descs <- deadlocks
	descs <- stalls
	clusterCollector{}.Describe(descs)
}

func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	for name, sum := range c.classes.read() {
		metrics <- histogram(name, &sum)
		for _, m := range classMetrics {
			metrics <- prometheus.MustNewConstMetric(m.desc, m.kind, float64(m.value(&sum)), name)
		}
	}
	metrics <- prometheus.MustNewConstMetric(deadlocks, prometheus.CounterValue, float64(report.Deadlocks.Load()))
	metrics <- prometheus.MustNewConstMetric(stalls, prometheus.CounterValue, float64(report.Stalls.Load()))
	clusterCollector{}.Collect(metrics)
}

func histogram(name string, s *counts) prometheus.Metric {
	var within uint64
	buckets := map[float64]uint64{}
	for i, bound := range watch.Bounds { // The last bucket is +Inf, which is implied.
		within += s.Times[i]
		buckets[bound.Seconds()] = within
	}
	return prometheus.MustNewConstHistogram(waitSeconds, s.Times.Count(), s.Seconds, buckets, name)
}
