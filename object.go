package synchronized

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/object"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Do calls f while holding obj's monitor, and releases it however f ends. It is
// Java's synchronized (obj) { ... }. The monitor behaves as a [Monitor] does.
//
// obj is a pointer, a map or a channel. A map or a channel has one monitor, whatever
// its named type or direction. A struct shares its monitor with the struct that it
// embeds by value, at any depth, as a Java class does with its base. A named field,
// and what an embedded pointer points to, are other objects. A value that is or embeds
// a *Monitor or Monitor uses that, unless it embeds another lock at the same depth or
// nearer. A Lock method written by hand can't be told from the Monitor's, and so must
// call it.
//
// Do panics with [ErrNotLockable] wherever it could fail to exclude:
//   - for nil, which includes a nil pointer, map or channel;
//   - for a value with no identity: a number or a string (see [Keyed]), a struct, a
//     slice, a function, or a pointer to a zero-size value;
//   - for a value that is or embeds a [Guarded], a [Keyed], an [RWKeyed], a [Cond] with
//     no Monitor beside it, or any other [sync.Locker], since its own methods take
//     another lock;
//   - for a struct that embeds two types by value that each have a monitor. Types of
//     size zero don't count.
func Do(obj any, f func()) { object.Do(obj, f) }

// Get is [Do] for a section that has a result.
func Get[T any](obj any, f func() T) (result T) {
	needFunc(f == nil)
	Do(obj, func() { result = f() })
	return result
}

// DoContext is [Do], but returns ctx.Err() without calling f if ctx is done
// already or ends while it waits, and [ErrDeadlock] if it is failed to break a cycle.
// Otherwise it returns f's error.
func DoContext(ctx context.Context, obj any, f func() error) error {
	return object.Of(obj).DoContext(ctx, sys.Self(), f)
}

// DoAll is [DoContext] on all of objs at once. It enters them in an order that
// is the same for every caller, so that calls of DoAll can't deadlock on each
// other; monitors that the caller holds beforehand are outside that order.
// Duplicates count once. A call that fails holds nothing new.
//
// It also takes a [*Mutex], an [*RWMutex] or an [*RWMonitor], which it locks for
// writing, and the value of either's RLocker, for reading. One that is given for
// both is written. For two [Guarded] values there is [DoBoth].
func DoAll(ctx context.Context, objs []any, f func() error) error {
	return doAll(ctx, objs, sys.Self(), f)
}

func doAll(ctx context.Context, objs []any, id sys.ID, f func() error) error {
	needFunc(f == nil)
	set := make([]object.Member, 0, 8)
	for _, obj := range objs {
		set = append(set, memberOf(obj))
	}
	return object.DoAll(ctx, set, id, f)
}

func memberOf(obj any) object.Member {
	switch l := object.Unwrap(obj).(type) {
	case *Mutex:
		if l != nil {
			return object.Mutex(&l.l)
		}
	case *RWMutex:
		if l != nil {
			return object.RWMutex(&l.l, watch.Exclusive)
		}
	case *rwMutexReader:
		if l != nil {
			return object.RWMutex(&l.l, watch.Read)
		}
	case *RWMonitor:
		if l != nil {
			return object.RWMonitor(&l.l, watch.Exclusive)
		}
	case *rwMonitorReader:
		if l != nil {
			return object.RWMonitor(&l.l, watch.Read)
		}
	}
	return object.Member{ID: object.Of(obj)}
}

// Enter is [Monitor.Lock] on obj's monitor. See [Do] for what obj can be.
func Enter(obj any) { object.Of(obj).EnterSelf() }

// EnterContext is [Monitor.LockContext] on obj's monitor.
func EnterContext(ctx context.Context, obj any) error {
	return object.Of(obj).EnterContext(ctx, sys.Self())
}

// TryEnter is [Monitor.TryLock] on obj's monitor.
func TryEnter(obj any) bool { return object.Of(obj).TryEnter(sys.Self()) }

// Exit is [Monitor.Unlock] on obj's monitor.
func Exit(obj any) { object.Of(obj).ExitSelf() }

// Wait is [Monitor.Wait] on obj's monitor.
func Wait(obj any) { _ = object.Of(obj).Wait(watch.Plain, sys.Self()) }

// WaitContext is [Monitor.WaitContext] on obj's monitor.
func WaitContext(ctx context.Context, obj any) error {
	return object.Of(obj).Wait(required(ctx), sys.Self())
}

// Notify is [Monitor.Notify] on obj's monitor.
func Notify(obj any) { object.Of(obj).Notify(sys.Self(), false) }

// NotifyAll is [Monitor.NotifyAll] on obj's monitor.
func NotifyAll(obj any) { object.Of(obj).Notify(sys.Self(), true) }

// HoldCount returns the caller's holds on obj's monitor: 0 when it has none.
func HoldCount(obj any) int { return object.Of(obj).Holds(sys.Self()) }

// IdentityHash returns a hash that stays the same for as long as obj lives, and
// is equal for values that name the same monitor. It is 0 for nil.
func IdentityHash(obj any) uint32 {
	if neverTrue {
		escaped = obj // A stack can move. The heap doesn't.
	}
	if object.IsNil(obj) {
		return 0
	}
	return object.Of(obj).Hash()
}

var (
	neverTrue bool
	escaped   any //lint:ignore U1000 Assigning to it is its use.
)
