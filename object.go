package synchronized

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Do calls f while holding obj's monitor, and releases it however f ends. It is
// Java's synchronized (obj) { ... }. The monitor behaves as a [Monitor] does.
//
// obj is a pointer, a map or a channel. Two pointers name the same monitor when
// they are equal as values of type any, so a struct and its first field are
// two. A map or a channel has one, whatever its named type or direction. A
// value that is or embeds a *Monitor or Monitor uses that, unless it embeds
// another lock at the same depth or nearer. A Lock method written by hand can't
// be told from the Monitor's, and so must call it.
//
// A nil obj locks nothing: f runs, and the call is reported as [NilObject].
// Anything else panics with [ErrNotLockable]: a value with no identity, such as
// a string (see [Keyed]) or a pointer to a zero-size value, and any other
// [sync.Locker], since Do would not exclude that value's own Lock.
func Do(obj any, f func()) {
	o := words(obj)
	if !o.isPlain() {
		o = identify(obj)
		if m := o.monitor(); m != nil {
			m.Do(f)
			return
		}
		if o.addr == nil {
			o.do(sys.Self(), f)
			return
		}
	}
	// This is do, less the calls that the side table doesn't need.
	id, hash := sys.Self(), o.hash()
	_ = objects.Enter(lock.Plain, hash, o, id, lock.Monitor)
	defer func() {
		if !objects.Exit(hash, o, id) {
			panic(lock.NotOwner("release"))
		}
	}()
	f()
}

// DoContext is [Do], but returns ctx.Err() without calling f if ctx is done
// already or ends while it waits. Otherwise it returns f's error.
func DoContext(ctx context.Context, obj any, f func() error) error {
	return identify(obj).doContext(ctx, sys.Self(), f)
}

// DoAll is [DoContext] on all of objs at once. It enters them in an order that
// is the same for every caller, so that calls of DoAll can't deadlock on each
// other; monitors that the caller holds beforehand are outside that order.
// Duplicates count once. A call that fails holds nothing new.
func DoAll(ctx context.Context, objs []any, f func() error) error {
	return doAllObjects(ctx, objs, sys.Self(), f)
}

// Enter is [Monitor.Lock] on obj's monitor. See [Do] for what obj can be.
func Enter(obj any) {
	o := identify(obj)
	if m := o.monitor(); m != nil {
		m.Lock()
	} else {
		_ = o.enter(lock.Plain, sys.Self())
	}
}

// EnterContext is [Monitor.LockContext] on obj's monitor.
func EnterContext(ctx context.Context, obj any) error {
	return identify(obj).enterContext(ctx, sys.Self())
}

// TryEnter is [Monitor.TryLock] on obj's monitor. It reports true for nil.
func TryEnter(obj any) bool { return identify(obj).tryEnter(sys.Self()) }

// Exit is [Monitor.Unlock] on obj's monitor. It does nothing for nil.
func Exit(obj any) {
	o := identify(obj)
	if m := o.monitor(); m != nil {
		m.Unlock()
	} else {
		o.orReport().exit(sys.Self())
	}
}

// Wait is [Monitor.Wait] on obj's monitor. It panics with [ErrNotLockable] for nil.
func Wait(obj any) { _ = identify(obj).wait(lock.Plain, sys.Self()) }

// WaitContext is [Monitor.WaitContext] on obj's monitor. It panics with
// [ErrNotLockable] for nil.
func WaitContext(ctx context.Context, obj any) error {
	return identify(obj).wait(required(ctx), sys.Self())
}

// Notify is [Monitor.Notify] on obj's monitor. It does nothing for nil.
func Notify(obj any) { identify(obj).notify(sys.Self(), false) }

// NotifyAll is [Monitor.NotifyAll] on obj's monitor. It does nothing for nil.
func NotifyAll(obj any) { identify(obj).notify(sys.Self(), true) }

// HoldCount returns the caller's holds on obj's monitor: 0 when it has none.
func HoldCount(obj any) int { return identify(obj).heldBy(sys.Self(), false).holds }

// IdentityHash returns a hash that stays the same for as long as obj lives, and
// is equal for values that name the same monitor. It is 0 for nil.
func IdentityHash(obj any) uint32 {
	if neverTrue {
		escaped = obj // A stack can move. The heap doesn't.
	}
	return uint32(identify(obj).hash() >> 32)
}

var (
	neverTrue bool
	escaped   any //lint:ignore U1000 Assigning to it is its use.
)
