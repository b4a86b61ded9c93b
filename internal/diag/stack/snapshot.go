package stack

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Snapshot is every goroutine's stack at one instant. One goroutine uses it at
// a time.
type Snapshot struct {
	entries map[uint64]string
	cut     bool
	parsed  map[uint64]Goroutine
}

// maxDump is the most text that a snapshot takes.
const maxDump = 256 << 20

// Those who ask while a snapshot is being taken share the next one. Otherwise a
// thousand victims would each fill a buffer, and wait with it to stop the world.
var shared struct {
	callers, begun atomic.Int64

	sync.Mutex
	last         Snapshot // kept only while there are callers
	perGoroutine int64    // bytes in the last dump
}

// All returns a snapshot from an instant during the call, at which the world
// was stopped.
func All() Snapshot {
	shared.callers.Add(1)
	before := shared.begun.Load()
	shared.Lock()
	defer shared.Unlock()
	if shared.begun.Load() == before {
		shared.begun.Add(1)
		shared.last = take()
	}
	s := Snapshot{shared.last.entries, shared.last.cut, map[uint64]Goroutine{}}
	if shared.callers.Add(-1) == 0 {
		shared.last = Snapshot{}
	}
	return s
}

// take stops the world once more each time that its buffer is too small, so it
// errs on the large side. Pages that the dump doesn't reach cost little.
func take() Snapshot {
	const (
		longest = 32 << 10 // about the most for one goroutine, since a trace has at most 100 frames
		usual   = 8 << 10
		cheap   = 16 << 20
	)
	n := int64(runtime.NumGoroutine()) + 8
	guess := max(min(n*longest, cheap), n*max(usual, 2*shared.perGoroutine))
	for size := int(min(guess, maxDump)); ; size = min(4*size, maxDump) {
		buf := make([]byte, size)
		if used := runtime.Stack(buf, true); used < size || size == maxDump {
			shared.perGoroutine = int64(used) / n
			return Snapshot{entries: split(unsafe.String(&buf[0], used)), cut: used == size}
		}
	}
}

// Goroutines returns the numbers of all the goroutines, in order.
func (s Snapshot) Goroutines() []uint64 { return slices.Sorted(maps.Keys(s.entries)) }

// Of returns the goroutine with this number, or the zero value.
func (s Snapshot) Of(id uint64) Goroutine {
	g, ok := s.parsed[id]
	if !ok && s.entries[id] != "" {
		g = parse(strings.Clone(s.entries[id])) // A report must not keep the whole dump.
		s.parsed[id] = g
	}
	return g
}

// Lacks reports whether it is certain that the goroutine didn't exist.
func (s Snapshot) Lacks(id uint64) bool { return s.entries != nil && !s.cut && s.entries[id] == "" }
