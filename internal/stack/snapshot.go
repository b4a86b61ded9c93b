package stack

import (
	"runtime"
	"strings"
	"unsafe"
)

// A Snapshot is every goroutine's stack at one instant.
type Snapshot struct {
	entries map[uint64]string
	cut     bool
}

// maxDump is the most text that a snapshot takes.
const maxDump = 256 << 20

// All stops the world and takes a snapshot.
func All() Snapshot {
	for size := 64<<10 + 2<<10*min(runtime.NumGoroutine(), maxDump>>12); ; size = min(4*size, maxDump) {
		buf := make([]byte, size)
		if n := runtime.Stack(buf, true); n < size || size == maxDump {
			return Snapshot{split(unsafe.String(&buf[0], n)), n == size}
		}
	}
}

// Of returns the goroutine with this number, or the zero value.
func (s Snapshot) Of(id uint64) Goroutine {
	// What is kept of one entry must not keep the whole dump.
	return parse(strings.Clone(s.entries[id]))
}

// Lacks reports whether it is certain that the goroutine didn't exist.
func (s Snapshot) Lacks(id uint64) bool { return s.entries != nil && !s.cut && s.entries[id] == "" }
