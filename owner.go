package synchronized

import (
	"context"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/object"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// An Owner holds objects' monitors in place of the calling goroutine: it is a
// guest thread in an interpreter, or a task that moves between goroutines. Its
// methods are the object functions of the same names.
//
// An Owner may enter on one goroutine, and re-enter or exit on another. It is
// distinct from every goroutine, so the goroutine that uses it waits for its
// monitors like any other. One goroutine uses an Owner at a time, and passing
// it on needs synchronization, such as a channel.
//
// The zero value is an Owner without a name.
type Owner struct{ o lock.Owner }

// NewOwner returns an Owner that reports and snapshots call by name.
func NewOwner(name string) *Owner {
	// An Owner alone is so small that it would share a block, and its cleanup
	// would wait for its neighbours.
	o := &new(struct {
		Owner
		_ *byte
	}).Owner
	names.SetHolder(o.o.ID(), "owner "+names.Quote(name))
	runtime.AddCleanup(o, names.ForgetHolder, o.o.ID())
	return o
}

// Lock is [Monitor.Lock] for o. It is the path for an interpreter: while m is
// biased to o, it makes no call.
func (o *Owner) Lock(m *Monitor) {
	(*lock.Owner)(unsafe.Pointer(o)).Count((*lock.Lock)(unsafe.Pointer(m)), lock.In, lock.CountInSlow)
}

// Unlock undoes one [Owner.Lock] or [Owner.Enter]. If o doesn't hold m it returns
// an error that wraps [ErrNotOwner], since that is the guest's fault.
func (o *Owner) Unlock(m *Monitor) error {
	return (*lock.Owner)(unsafe.Pointer(o)).Count((*lock.Lock)(unsafe.Pointer(m)), lock.Out, lock.CountOutSlow)
}

// An OwnerState is what an [Owner] is doing, as Java's Thread.State has it.
type OwnerState int

// The states.
const (
	Running OwnerState = iota // in no wait of this package's
	Blocked                   // asleep until it gets a lock, or gets one back after a wait
	Waiting                   // in Wait, and neither notified nor timed out
)

// String returns the state's name in lower case.
func (s OwnerState) String() string {
	if s < Running || s > Waiting {
		return fmt.Sprintf("OwnerState(%d)", int(s))
	}
	return [...]string{"running", "blocked", "waiting"}[s]
}

// State returns what o is doing. Any goroutine may ask, and the answer may have
// changed by the time it returns.
func (o *Owner) State() OwnerState {
	switch waiting, blocked := waits.StateOf(o.o.IDIfAny()); {
	case waiting:
		return Waiting
	case blocked:
		return Blocked
	}
	return Running
}

// Do is [Do] for o.
func (o *Owner) Do(obj any, f func()) {
	object.Of(obj).Do(o.o.ID(), f)
	runtime.KeepAlive(o) // Its name goes when it does.
}

// DoContext is [DoContext] for o.
func (o *Owner) DoContext(ctx context.Context, obj any, f func() error) error {
	defer runtime.KeepAlive(o)
	return object.Of(obj).DoContext(ctx, o.o.ID(), f)
}

// DoAll is [DoAll] for o.
func (o *Owner) DoAll(ctx context.Context, objs []any, f func() error) error {
	defer runtime.KeepAlive(o)
	return doAll(ctx, objs, o.o.ID(), f)
}

// Enter is [Enter] for o.
func (o *Owner) Enter(obj any) { _ = object.Of(obj).Enter(watch.Plain, o.o.ID()) }

// EnterContext is [EnterContext] for o.
func (o *Owner) EnterContext(ctx context.Context, obj any) error {
	return object.Of(obj).EnterContext(ctx, o.o.ID())
}

// TryEnter is [TryEnter] for o.
func (o *Owner) TryEnter(obj any) bool { return object.Of(obj).TryEnter(o.o.ID()) }

// Exit is [Exit] for o.
func (o *Owner) Exit(obj any) { object.Of(obj).Exit(o.o.ID()) }

// Wait is [Wait] for o.
func (o *Owner) Wait(obj any) { _ = object.Of(obj).Wait(watch.Plain, o.o.ID()) }

// WaitContext is [WaitContext] for o.
func (o *Owner) WaitContext(ctx context.Context, obj any) error {
	return object.Of(obj).Wait(required(ctx), o.o.ID())
}

// Notify is [Notify] for o.
func (o *Owner) Notify(obj any) { object.Of(obj).Notify(o.o.ID(), false) }

// NotifyAll is [NotifyAll] for o.
func (o *Owner) NotifyAll(obj any) { object.Of(obj).Notify(o.o.ID(), true) }

// HoldCount is [HoldCount] for o.
func (o *Owner) HoldCount(obj any) int { return object.Of(obj).Holds(o.o.ID()) }
