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
	return (*lock.Class)(reflect.ValueOf(c).Elem().Field(0).UnsafePointer()).Count(which)
}

// inspectTurnstile reads the exclusive lock inside an *RWMutex or an *RWMonitor.
func inspectTurnstile(rw any) synchronized.Snapshot {
	return synchronized.Inspect((*synchronized.Mutex)(reflect.ValueOf(rw).UnsafePointer()))
}
