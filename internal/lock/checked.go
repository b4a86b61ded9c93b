package lock

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// The calls in this file tell the checker about a Lock that is a user's Monitor
// or Mutex. Those that are parts of other locks go unseen.

// SetCheck turns Check on or off. Calls must not overlap.
func SetCheck(on bool) {
	// A hold that the checker knows must not be released in assembly.
	if on {
		useAssembly(false)
		check.Start()
	} else {
		check.Stop()
		useAssembly(true)
	}
}

// Known returns the checker's name for the lock, if it has one.
func (l *Lock) Known() (ref check.Ref, ok bool) {
	if r := l.record.Load(); r.describes(l) {
		if tag := r.tag.Load(); tag != nil {
			return tag.Ref(), true
		}
	}
	return ref, false
}

// Ref names the lock to the checker. Its user knows it as a typ.
func (l *Lock) Ref(typ string) check.Ref {
	if ref, ok := l.Known(); ok {
		return ref
	}
	tag := check.NewTag(l.Name(typ), l.Class().tag.Get())
	q := l.latch()
	defer q.Unlock()
	r := l.ownRecord()
	r.tag.CompareAndSwap(nil, tag)
	return r.tag.Load().Ref()
}

// Name describes the lock, which its user knows as a typ.
func (l *Lock) Name(typ string) names.Lock { return names.At(unsafe.Pointer(l), typ, l.Class().Name()) }

// Place is as in [names.Lock].
func (l *Lock) Place() uint64 { return uint64(l.address()) }

func (k Kind) String() string {
	if k == Monitor {
		return "Monitor"
	}
	return "Mutex"
}

// AcquireChecked is [Lock.Acquire] under the checker's eye.
func (l *Lock) AcquireChecked(c *check.Checker, ctx context.Context, id sys.ID, kind Kind) error {
	if kind == Monitor && l.Holds(id) > 0 {
		return l.Acquire(ctx, id, kind)
	}
	ref := l.Ref(kind.String())
	c.Want(ref, id, check.Exclusive)
	err := l.Acquire(ctx, id, kind)
	if err == nil {
		c.Got(ref, id, check.Exclusive)
	}
	return err
}

// BeforeRelease tells the checker of a [Lock.Release] that id is about to make.
func (l *Lock) BeforeRelease(c *check.Checker, id sys.ID, kind Kind) {
	if kind == Mutex {
		c.Drop(l.Place(), l.load().Owner(), check.Exclusive)
	} else if l.Holds(id) == 1 {
		c.Drop(l.Place(), id, check.Exclusive)
	}
}
