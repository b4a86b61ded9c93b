package prom

import (
	"github.com/go-synchronized/synchronized/internal/clusterstats"
	"github.com/prometheus/client_golang/prometheus"
)

func describeCluster(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("synchronized_cluster_"+name, help, []string{"prefix"}, nil)
}

var clusterWaitSeconds = describeCluster("wait_seconds", "How long calls waited for a cluster key that was taken, whether or not they got it.")

// clusterMetrics are the metrics of a prefix that are one number each.
var clusterMetrics = [...]struct {
	desc  *prometheus.Desc
	kind  prometheus.ValueType
	value func(clusterstats.Totals) float64
}{
	{describeCluster("holds_total", "Times that this process took a cluster key, not counting re-entry."),
		prometheus.CounterValue, func(t clusterstats.Totals) float64 { return float64(t.Holds) }},
	{describeCluster("held", "Holds on cluster keys that this process has now."),
		prometheus.GaugeValue, func(t clusterstats.Totals) float64 { return float64(t.Held) }},
	{describeCluster("waits_given_up_total", "Waits for a cluster key that ended without it."),
		prometheus.CounterValue, func(t clusterstats.Totals) float64 { return float64(t.GaveUp) }},
	{describeCluster("waiters", "Calls that are waiting for a cluster key now."),
		prometheus.GaugeValue, func(t clusterstats.Totals) float64 { return float64(t.Waiting) }},
	{describeCluster("leases_lost_total", "Leases that ended without having been closed, and took their holds with them."),
		prometheus.CounterValue, func(t clusterstats.Totals) float64 { return float64(t.LeasesLost) }},
}

// A clusterCollector collects the counters of package cluster. A process that has
// made no cluster.Locks has none.
type clusterCollector struct{}

func (clusterCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- clusterWaitSeconds
	for _, m := range clusterMetrics {
		descs <- m.desc
	}
}

func (clusterCollector) Collect(metrics chan<- prometheus.Metric) {
	for prefix, counters := range clusterstats.All() {
		totals := counters.Totals()
		buckets := make(map[float64]uint64)
		for i, bound := range clusterstats.Bounds {
			buckets[bound] = totals.WaitTimes[i]
		}
		metrics <- prometheus.MustNewConstHistogram(clusterWaitSeconds, totals.Waits, totals.Seconds, buckets, prefix)
		for _, m := range clusterMetrics {
			metrics <- prometheus.MustNewConstMetric(m.desc, m.kind, m.value(totals), prefix)
		}
	}
}
