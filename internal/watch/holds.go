package watch

import "github.com/go-synchronized/synchronized/internal/sys"

// A Mode is a way to hold a lock.
type Mode uint8

const (
	// An Exclusive or a Read hold counts once for the tracer, however often it is re-entered.
	Exclusive Mode = iota
	Read
	// AnyRead is a read hold on an RWMutex, which anyone may release. Each one counts.
	AnyRead
)

// A Tracer hears of every hold. While there is one, no lock takes a fast path.
type Tracer interface {
	// Asking is called before id makes a call that may block.
	Asking(l Description, id sys.ID, mode Mode)
	// Acquired is called once id has the lock.
	Acquired(l Description, id sys.ID, mode Mode)
	// Releasing is called while id still has the lock at place.
	Releasing(place uint64, id sys.ID, mode Mode)
	// InSet says whether id is taking a set of locks, in an order that is not the
	// user's doing.
	InSet(id sys.ID, in bool)
}

// Holds is the tracer, which is set as the program starts. It may be called even when
// Tracing is off.
var Holds Tracer

// Tracing says that the locks must tell Holds.
var Tracing sys.Flag
