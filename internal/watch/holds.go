package watch

import "github.com/go-synchronized/synchronized/internal/sys"

// A Mode is a way to hold a lock.
type Mode uint8

const (
	// Exclusive and Read holds are told of once, however often they are re-entered.
	Exclusive Mode = iota
	Read
	// AnyRead is a read hold on an RWMutex, which anyone may release. Each is told of.
	AnyRead
)

// A Tracer hears of every hold. While there is one, no lock takes a fast path.
type Tracer interface {
	// Asking comes before a call that may block.
	Asking(l Lock, id sys.ID, mode Mode)
	Acquired(l Lock, id sys.ID, mode Mode)
	// Releasing comes while id still has the lock at place.
	Releasing(place uint64, id sys.ID, mode Mode)
	// InSet says whether id is taking a set of locks, in an order that is not the
	// user's doing.
	InSet(id sys.ID, in bool)
}

// Holds is set as the program starts. It may be called even when Tracing is off.
var Holds Tracer

// Tracing says that the locks must tell Holds.
var Tracing sys.Flag
