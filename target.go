package synchronized

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/object"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/table"
)

// This file carries out the object functions for any holder, on an embedded
// Monitor or on the side table.

var objects = table.New[identity](10)

func init() { object.Len = objects.Len }

// monitor returns the embedded Monitor that o names, or nil.
func (o identity) monitor() *Monitor {
	if o.typ != embedded {
		return nil
	}
	return (*Monitor)(o.addr)
}

// orReport reports o if it is nil.
func (o identity) orReport() identity {
	if o.addr == nil {
		reportNil()
	}
	return o
}

// enter fails only when ctx ends while it waits.
func (o identity) enter(ctx context.Context, id sys.ID) error {
	if m := o.monitor(); m != nil {
		return acquire(ctx, &m.l, id)
	}
	if o.addr == nil {
		reportNil()
		return nil
	}
	return objects.Enter(ctx, o.hash(), o, id, lock.Monitor)
}

func (o identity) enterContext(ctx context.Context, id sys.ID) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return o.enter(ctx, id)
}

func (o identity) tryEnter(id sys.ID) bool {
	if m := o.monitor(); m != nil {
		return try(&m.l, id, lock.Monitor)
	}
	if o.addr == nil {
		reportNil()
		return true
	}
	return objects.TryEnter(o.hash(), o, id, lock.Monitor)
}

func (o identity) exit(id sys.ID) {
	if m := o.monitor(); m != nil {
		if c := check.Active(); c != nil {
			m.l.BeforeRelease(c, id, lock.Monitor)
		}
		if sys.RaceRelease(o.addr); m.l.Release(id, lock.Monitor) {
			return
		}
	} else if o.addr == nil || objects.Exit(o.hash(), o, id) {
		return
	}
	panic(lock.NotOwner("release"))
}

func (o identity) do(id sys.ID, f func()) {
	_ = o.enter(lock.Plain, id)
	defer o.exit(id)
	f()
}

func (o identity) doContext(ctx context.Context, id sys.ID, f func() error) error {
	if err := o.enterContext(ctx, id); err != nil {
		return err
	}
	defer o.exit(id)
	return f()
}

func doAllObjects(ctx context.Context, objs []any, id sys.ID, f func() error) error {
	set := make([]identity, 0, 8)
	for _, obj := range objs {
		set = append(set, identify(obj))
	}
	slices.SortFunc(set, identity.compare)
	set = slices.Compact(set)
	return doAll(ctx, id, len(set),
		func(i int) error { return set[i].enter(ctx, id) },
		func(i int) { set[i].exit(id) },
		f)
}

// heldBy returns id's holds on o. toWait makes sure that there is a lock.
func (o identity) heldBy(id sys.ID, toWait bool) holding {
	if m := o.monitor(); m != nil {
		return m.heldBy(id)
	}
	return heldIn(objects, o.hash(), o, id, toWait)
}

func heldIn[K comparable](t *table.Table[K], hash uint64, key K, id sys.ID, toWait bool) holding {
	holds, l, subject := t.Held(hash, key, id, toWait)
	return holding{l, subject, sys.RaceEdge(hash), id, holds}
}

func (o identity) wait(ctx context.Context, id sys.ID) error {
	if o.addr == nil {
		panic(fmt.Errorf("%w: nobody could end a wait on a nil object; pass the object that is notified", ErrNotLockable))
	}
	return o.heldBy(id, true).wait(ctx, lock.Notified)
}

func (o identity) notify(id sys.ID, all bool) {
	if o.addr == nil {
		reportNil()
		return
	}
	o.heldBy(id, false).notify(all)
}
