package conformance_test

import (
	"reflect"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/lock"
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
