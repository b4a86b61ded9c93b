package synchronized

import (
	"context"
	"runtime"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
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
type Owner struct{ id sys.ID }

// NewOwner returns an Owner that reports and snapshots call by name.
func NewOwner(name string) *Owner {
	// An Owner alone is so small that it would share a block, and its cleanup
	// would wait for its neighbours.
	o := &new(struct {
		Owner
		_ *byte
	}).Owner
	names.SetHolder(o.self(), "owner "+names.Quote(name))
	runtime.AddCleanup(o, names.ForgetHolder, o.id)
	return o
}

func (o *Owner) self() sys.ID {
	if o.id == 0 {
		o.id = sys.NewID()
	}
	return o.id
}

// Do is [Do] for o.
func (o *Owner) Do(obj any, f func()) {
	identify(obj).do(o.self(), f)
	runtime.KeepAlive(o) // Its name goes when it does.
}

// DoContext is [DoContext] for o.
func (o *Owner) DoContext(ctx context.Context, obj any, f func() error) error {
	defer runtime.KeepAlive(o)
	return identify(obj).doContext(ctx, o.self(), f)
}

// DoAll is [DoAll] for o.
func (o *Owner) DoAll(ctx context.Context, objs []any, f func() error) error {
	defer runtime.KeepAlive(o)
	return doAllObjects(ctx, objs, o.self(), f)
}

// Enter is [Enter] for o.
func (o *Owner) Enter(obj any) { _ = identify(obj).enter(lock.Plain, o.self()) }

// EnterContext is [EnterContext] for o.
func (o *Owner) EnterContext(ctx context.Context, obj any) error {
	return identify(obj).enterContext(ctx, o.self())
}

// TryEnter is [TryEnter] for o.
func (o *Owner) TryEnter(obj any) bool { return identify(obj).tryEnter(o.self()) }

// Exit is [Exit] for o.
func (o *Owner) Exit(obj any) { identify(obj).orReport().exit(o.self()) }

// Wait is [Wait] for o.
func (o *Owner) Wait(obj any) { _ = identify(obj).wait(lock.Plain, o.self()) }

// WaitContext is [WaitContext] for o.
func (o *Owner) WaitContext(ctx context.Context, obj any) error {
	return identify(obj).wait(required(ctx), o.self())
}

// Notify is [Notify] for o.
func (o *Owner) Notify(obj any) { identify(obj).notify(o.self(), false) }

// NotifyAll is [NotifyAll] for o.
func (o *Owner) NotifyAll(obj any) { identify(obj).notify(o.self(), true) }

// HoldCount is [HoldCount] for o.
func (o *Owner) HoldCount(obj any) int { return identify(obj).heldBy(o.self(), false).holds }
