// Package watch is the seam between the locks and the diagnostics. A lock says here that a
// call joins or leaves a line, which is any list of callers that wait for the lock, and
// that a hold begins or ends. What is made of that is up to the packages under diag, which
// packages lock, rw, cond and table don't import.
package watch

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Description says which lock something is about, in the terms by which its user knows
// it.
type Description struct {
	// Place tells the lock from all others that are in use. It is the address, or
	// the hash of a table's key.
	Place uint64
	Type  string // such as "Mutex"; empty for an object's monitor in the side table
	Class *Class
	// InTable says that the lock is that of Key. Note then belongs to the whole table.
	InTable bool
	Key     any
	Note    *Note // set only for a [Tracer]
}

// A Class is what observers know of a class of locks.
type Class struct {
	Name sys.Cell[string]
	Note Note
	// Users says that a user made the class, and so that its locks have something in common.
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

// published is the address through which the race detector orders the users of a lock
// before a goroutine that reports on it. Users only release it, and only a report acquires
// it, so it doesn't order the users among themselves and hides none of their races.
var published byte

// Publish lets observers read the keys and names that the caller has seen, without a
// complaint from the race detector.
func Publish() { sys.RaceRelease(unsafe.Pointer(&published)) }

// Subscribe lets the caller read what has been published.
func Subscribe() { sys.RaceAcquire(unsafe.Pointer(&published)) }
