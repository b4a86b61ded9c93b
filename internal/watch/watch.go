// Package watch is the seam between the locks and the diagnostics. A lock says
// here that a call joins or leaves a line, and that a hold begins or ends. What
// is made of that is up to the packages under diag, which no lock imports.
package watch

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Lock describes a lock as its user knows it.
type Lock struct {
	// Place tells the lock from all others that are in use. It is the address, or
	// the hash of a table's key.
	Place uint64
	Type  string // such as "Mutex"; empty for an object's monitor in the side table
	Class *Class
	// InTable says that the lock is that of Key. The Note is then the table's.
	InTable bool
	Key     any
	Note    *Note // set only for a [Tracer]
}

// A Class is what observers know of one.
type Class struct {
	Name sys.Cell[string]
	Note Note
	// Users says that a user made it, and so that its locks have something in common.
	Users sys.Cell[bool]
	// ShowsKeys says that its keys are no secrets.
	ShowsKeys sys.Cell[bool]

	tallies sys.Cell[[]tally]
}

// A Note is where an observer keeps what it knows of a lock, a table or a class.
// It lives as long as that does, and a lock that is reset gets another.
type Note struct{ value sys.Pointer[sys.Cell[any]] }

// Get returns what is noted, or nil.
func (n *Note) Get() any {
	if c := n.value.Load(); c != nil {
		return c.Get()
	}
	return nil
}

// Keep notes v unless something is noted already, and returns what is.
func (n *Note) Keep(v any) any {
	c := new(sys.Cell[any])
	c.Set(v)
	n.value.CompareAndSwap(nil, c)
	return n.Get()
}

// The race detector sees no edge between those who use a lock and a goroutine
// that reports on it. This one is released all the time, and acquired only for
// a report, so it orders nobody else.
var published byte

// Publish lets observers read the keys and names that the caller has seen.
func Publish() { sys.RaceRelease(unsafe.Pointer(&published)) }

// Subscribe lets the caller read what has been published.
func Subscribe() { sys.RaceAcquire(unsafe.Pointer(&published)) }
