// Package clusterstats holds the counters that package cluster writes and package
// prom reads. It stands between the two so that neither module needs the other's
// dependencies.
package clusterstats

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Bounds are the upper bounds of the buckets of [Totals].WaitTimes, in seconds.
var Bounds = [...]float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300}

// Totals are what has happened under one prefix since the process began. A hold is
// that of one key, and re-entering it makes no other. A wait is that of a call that
// found a key taken.
type Totals struct {
	Holds      uint64 // those that have begun
	Held       int    // those that are going on
	LeasesLost uint64

	Waits     uint64 // those that have ended, with or without the key
	GaveUp    uint64 // those of them that ended without it
	Waiting   int    // those that are going on
	Seconds   float64
	WaitTimes [len(Bounds)]uint64 // how many of the Waits stayed within each bound
}

// Counters are the totals of one prefix, for all the Locks that use it.
type Counters struct {
	mu     sync.Mutex
	totals Totals
}

// The registry never forgets a prefix, because Prometheus takes a counter that falls
// for a restart.
var registry = struct {
	sync.Mutex
	byPrefix map[string]*Counters
}{byPrefix: make(map[string]*Counters)}

// For returns the counters of prefix.
func For(prefix string) *Counters {
	prefix = strings.ToValidUTF8(prefix, "\uFFFD") // Any other label would fail a scrape.
	registry.Lock()
	defer registry.Unlock()
	if registry.byPrefix[prefix] == nil {
		registry.byPrefix[prefix] = new(Counters)
	}
	return registry.byPrefix[prefix]
}

// All returns the counters by prefix. Each prefix is valid UTF-8.
func All() map[string]*Counters {
	registry.Lock()
	defer registry.Unlock()
	return maps.Clone(registry.byPrefix)
}

// Totals returns the counters as they were at one moment.
func (c *Counters) Totals() Totals {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.totals
}

func (c *Counters) update(f func(*Totals)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f(&c.totals)
}

// BeginHold counts a hold until [Counters.EndHold].
func (c *Counters) BeginHold() { c.update(func(t *Totals) { t.Holds, t.Held = t.Holds+1, t.Held+1 }) }

// EndHold undoes the part of [Counters.BeginHold] that counts a hold as going on.
func (c *Counters) EndHold() { c.update(func(t *Totals) { t.Held-- }) }

// LoseLease counts a lease that ended without having been closed.
func (c *Counters) LoseLease() { c.update(func(t *Totals) { t.LeasesLost++ }) }

// BeginWait counts a wait as going on until [Counters.EndWait].
func (c *Counters) BeginWait() { c.update(func(t *Totals) { t.Waiting++ }) }

// EndWait counts a wait that lasted for d.
func (c *Counters) EndWait(d time.Duration, gaveUp bool) {
	first, _ := slices.BinarySearch(Bounds[:], d.Seconds())
	c.update(func(t *Totals) {
		t.Waiting--
		t.Waits++
		t.Seconds += d.Seconds()
		if gaveUp {
			t.GaveUp++
		}
		for i := first; i < len(Bounds); i++ {
			t.WaitTimes[i]++
		}
	})
}
