package stack

import (
	"runtime"
	"strings"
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

// All stops the world and takes a snapshot.
func All() Snapshot {
	for size := 64<<10 + 2<<10*min(runtime.NumGoroutine(), maxDump>>12); ; size = min(4*size, maxDump) {
		buf := make([]byte, size)
		if n := runtime.Stack(buf, true); n < size || size == maxDump {
			return Snapshot{split(unsafe.String(&buf[0], n)), n == size, map[uint64]Goroutine{}}
		}
	}
}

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
