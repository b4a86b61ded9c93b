package synchronized

import (
	"reflect"

	"github.com/go-synchronized/synchronized/internal/lock"
)

// SideTableLen returns how many plain objects are held or waited for.
func SideTableLen() int { return objects.Len() }

// CountOf reads one of the counters that Stats leaves out.
func CountOf(c *Class, which lock.Counter) uint64 { return c.c.Count(which) }

// InspectTurnstile reads the exclusive lock inside an *RWMutex or an *RWMonitor.
func InspectTurnstile(rw any) Snapshot {
	turnstile := reflect.ValueOf(rw).Elem().FieldByName("l").FieldByName("turnstile")
	return Inspect((*Mutex)(turnstile.Addr().UnsafePointer()))
}
