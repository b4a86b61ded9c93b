package conformance_test

import (
	"reflect"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
)

// These look inside the public types, to show that a test has reached the path
// that it is about.

// countOf reads one of the counters that Stats leaves out.
func countOf(c *synchronized.Class, which lock.Counter) uint64 {
	return (*lock.Class)(reflect.ValueOf(c).Elem().Field(0).Field(0).UnsafePointer()).Count(which)
}

// engineOf returns the exclusive lock that l starts with, if it is one of the
// types that can be biased.
func engineOf(l anyLock) *lock.Lock {
	if m, ok := l.(*withMonitor); ok {
		l = &m.Monitor
	}
	return (*lock.Lock)(reflect.ValueOf(l).UnsafePointer())
}

// walkHolds takes the holder of l from no holds to the most, or back, by calls of step.
// An unbiased lock counts in one way from just past its word's range to the limit,
// and slowly, so the middle of that is one jump.
func walkHolds(l anyLock, from, to int, step func()) {
	const ends = 2 * lock.WordHolds
	steps := max(to-from, from-to)
	repeat(ends, step)
	if e := engineOf(l); !e.Inspect().Word.Biased() {
		e.Recount(e.Holder(), min(max(to, ends), lock.MaxHolds-ends))
		steps = 2 * ends
	}
	repeat(steps-ends, step)
}

// rwMonitorEngine returns m's.
func rwMonitorEngine(m *synchronized.RWMonitor) *rw.Monitor {
	return (*rw.Monitor)(reflect.ValueOf(m).UnsafePointer())
}
