// Package object leads from any value to its monitor, which is one that the value
// embeds or else one in the side table, and carries out the object functions on it.
package object

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/table"
	"github.com/go-synchronized/synchronized/internal/watch"
)

const stripeBits = 10

// A sideTable has the monitors of plain objects. It is large, so the heap aligns its stripes
// with cache lines.
type sideTable struct {
	stripes [1 << stripeBits]table.Stripe[ID]
	table.Table[ID]
}

// made is nil until the first use, since every garbage collection has to scan the table.
var made sys.Pointer[sideTable]

func side() *sideTable {
	if made.Load() == nil {
		makeSideTable()
	}
	return made.Load()
}

func makeSideTable() {
	t := new(sideTable)
	t.Init(t.stripes[:], "", false, lock.TableClass)
	made.CompareAndSwap(nil, t)
}

// Len returns how many plain objects are held or waited for.
func Len() int {
	if t := made.Load(); t != nil {
		return t.Len()
	}
	return 0
}

// monitor returns the embedded monitor that o names, or nil.
func (o ID) monitor() *lock.Lock {
	if o.typ != embedded {
		return nil
	}
	return (*lock.Lock)(o.addr)
}

// Do is [ID.Do] for the calling goroutine, by the fastest paths. It has the side table's
// steps written out, since calls and generic code would add half again to their cost.
func Do(obj any, f func()) {
	o := words(obj)
	if !o.isOwnBase() {
		if e := shapes.chain(o.typ).Load(); e != nil && e.typ.Get() == o.typ && e.value.Get().typ != indirect && o.addr != nil {
			o = e.value.Get().lead(o)
		} else {
			o = Of(obj)
		}
		if o.typ == embedded {
			m := (*lock.Lock)(o.addr)
			m.EnterMonitor()
			defer m.ExitMonitor()
			f()
			return
		}
	}
	h, key := table.HolderOf(sys.Self(), watch.Exclusive), o
	t, hash := made.Load(), key.hash()
	if sys.Race || watch.Tracing.Get() || t == nil {
		key.Do(h.ID(), f)
		return
	}
	s := &t.stripes[sys.Stripe(hash, stripeBits)]
	if !s.TryLatch() {
		key.Do(h.ID(), f)
		return
	}
	if !s.Idle() {
		s.Unlatch()
		key.Do(h.ID(), f)
		return
	}
	t.Fill(s, hash, key, h)
	s.Unlatch()
	defer func() {
		if !s.HasOnly(h) || watch.Tracing.Get() || s.Key() != key {
			key.Exit(h.ID())
			return
		}
		s.BeginLeaving(h)
		if s.MayEmpty() {
			s.Empty()
		} else {
			finishExit(s, h)
		}
	}()
	f()
}

// finishExit is the rest of Do's exit. It reads the key again, so that Do has nothing to keep across a call.
func finishExit(s *table.Stripe[ID], h table.Holder) {
	if key := s.Key(); !s.FinishLeaving(h) {
		key.Exit(h.ID())
	}
}

// EnterSelf is Enter for the calling goroutine, by the fastest paths.
func (o ID) EnterSelf() {
	if m := o.monitor(); m != nil {
		m.EnterMonitor()
	} else {
		_ = o.Enter(watch.Plain, sys.Self())
	}
}

// ExitSelf undoes one EnterSelf, or panics.
func (o ID) ExitSelf() {
	if m := o.monitor(); m != nil {
		m.ExitMonitor()
	} else {
		o.Exit(sys.Self())
	}
}

// Enter takes o's monitor for id. It fails only as [lock.Lock.Acquire] does.
func (o ID) Enter(ctx context.Context, id sys.ID) error {
	if m := o.monitor(); m != nil {
		return m.Acquire(ctx, id, lock.Monitor)
	}
	return side().Enter(ctx, o.hash(), o, id, watch.Exclusive)
}

// EnterContext is Enter, but also fails if ctx is done already.
func (o ID) EnterContext(ctx context.Context, id sys.ID) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return o.Enter(ctx, id)
}

// TryEnter is Enter, but reports false rather than wait.
func (o ID) TryEnter(id sys.ID) bool {
	if m := o.monitor(); m != nil {
		return m.TryAcquire(id, lock.Monitor)
	}
	return side().TryEnter(o.hash(), o, id, watch.Exclusive)
}

// Exit undoes one Enter, or panics.
func (o ID) Exit(id sys.ID) {
	if m := o.monitor(); m != nil {
		if err := m.Relinquish(id, lock.Monitor); err != nil {
			panic(err)
		}
	} else {
		side().Exit(o.hash(), o, id, watch.Exclusive)
	}
}

// Do calls f inside Enter and Exit.
func (o ID) Do(id sys.ID, f func()) {
	_ = o.Enter(watch.Plain, id)
	defer o.Exit(id)
	f()
}

// DoContext calls f inside EnterContext and Exit.
func (o ID) DoContext(ctx context.Context, id sys.ID, f func() error) error {
	if err := o.EnterContext(ctx, id); err != nil {
		return err
	}
	defer o.Exit(id)
	return f()
}

// Holds returns id's holds on o.
func (o ID) Holds(id sys.ID) int {
	if m := o.monitor(); m != nil {
		return m.Holds(id)
	}
	return side().Holds(o.hash(), o, id, watch.Exclusive)
}

// Wait is [lock.Lock.Wait] for a notification.
func (o ID) Wait(ctx context.Context, id sys.ID) error {
	if m := o.monitor(); m != nil {
		return m.Wait(ctx, id, nil, nil)
	}
	return side().Wait(ctx, o.hash(), o, id)
}

// Notify is [lock.Lock.Notify].
func (o ID) Notify(id sys.ID, all bool) {
	if m := o.monitor(); m != nil {
		m.Notify(id, all)
	} else {
		side().Notify(o.hash(), o, id, all)
	}
}

// Inspect reads o's monitor without changing it.
func (o ID) Inspect() lock.View {
	if m := o.monitor(); m != nil {
		return m.Inspect()
	}
	return side().Inspect(o.hash(), o)
}
