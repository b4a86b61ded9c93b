package synchronized

import (
	"context"
	"errors"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// This file has the calls into the engine that the lock types share. They add
// the race detector's edges and the checks for misuse.

func acquire(ctx context.Context, l *lock.Lock, id sys.ID) error {
	if c := check.Active(); c != nil {
		return acquired(l, l.AcquireChecked(c, ctx, id, lock.Monitor))
	}
	return acquired(l, l.Acquire(ctx, id, lock.Monitor))
}

// acquired takes l's edge unless err says that the call failed, and returns err.
func acquired(l *lock.Lock, err error) error {
	if sys.Race && err == nil {
		sys.RaceAcquire(unsafe.Pointer(l))
	}
	return err
}

func try(l *lock.Lock, id sys.ID, kind lock.Kind) bool {
	if !l.Try(id, kind) {
		return false
	}
	if c := check.Active(); c != nil {
		c.Got(l.Ref(kind.String()), id, check.Exclusive)
	}
	sys.RaceAcquire(unsafe.Pointer(l))
	return true
}

// required keeps a user's nil context from passing for [lock.Plain].
func required(ctx context.Context) context.Context {
	if ctx == nil {
		panic(errors.New("synchronized: nil Context; pass context.Background() to wait without limit"))
	}
	return ctx
}

// A holding is someone's holds on a monitor, which may be none.
type holding struct {
	lock    *lock.Lock // nil if the monitor is a side table's slot, where nobody waits
	subject waits.Subject
	edge    unsafe.Pointer
	id      sys.ID
	holds   int
}

func (h holding) must(tried string) {
	if h.holds == 0 {
		panic(lock.NotOwner(tried))
	}
}

func (h holding) wait(ctx context.Context, until lock.Event) error {
	h.must("wait on")
	if ctx != nil {
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if c := check.Active(); c != nil {
		if ref, known := c.Suspend(h.place(), h.id); known {
			defer c.Got(ref, h.id, check.Exclusive)
		}
	}
	sys.RaceRelease(h.edge)
	defer sys.RaceAcquire(h.edge)
	return h.lock.Wait(lock.Call{Ctx: ctx, ID: h.id, Subject: h.subject}, h.holds, until)
}

func (h holding) place() uint64 {
	if h.subject != nil {
		return h.subject.Describe().Place
	}
	return h.lock.Place()
}

func (h holding) notify(all bool) {
	h.must("notify")
	if h.lock != nil {
		h.lock.Notify(all)
	}
}

// doAll calls f inside enter(0) to enter(n-1), and undoes those that succeeded
// however it ends.
func doAll(ctx context.Context, id sys.ID, n int, enter func(i int) error, exit func(i int), f func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	held := 0
	var unwind func()
	unwind = func() {
		// If f has given up a hold of ours, exit panics. The rest still go.
		defer func() {
			if held > 0 {
				unwind()
			}
		}()
		for held > 0 {
			held--
			exit(held)
		}
	}
	defer unwind()
	if err := enterAll(id, n, &held, enter); err != nil {
		return err
	}
	return f()
}

// enterAll counts the calls of enter that succeed in held.
func enterAll(id sys.ID, n int, held *int, enter func(i int) error) error {
	if c := check.Active(); c != nil {
		c.InSet(id, true)
		defer c.InSet(id, false)
	}
	for ; *held < n; *held++ {
		if err := enter(*held); err != nil {
			return err
		}
	}
	return nil
}
