// Package waits knows who waits for which lock, and finds the cycles.
//
// A goroutine registers a [Wait] before it sleeps, and then follows the chain
// from its lock to that lock's holder, to the lock that the holder waits for,
// and so on. A cycle can only be closed by a goroutine that is about to sleep,
// and of several that close one together, the last to register sees the others.
// So nothing runs in the background, and a lock that doesn't block pays nothing.
package waits

import (
	"context"
	"time"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Lock is something to wait for. Its methods take no latch but a leaf, and
// may be called after the wait has ended, when the answer is thrown away.
type Lock interface {
	// Holder returns the exclusive holder, or 0.
	Holder() sys.ID
	// Readers returns the known shared holders.
	Readers() []sys.ID
}

// A Subject is a lock as its user knows it.
type Subject interface {
	// Describe is called only while someone holds or waits for the lock. It may
	// be called under a latch, so it runs none of the user's code.
	Describe() Description
}

// A Description identifies a lock in a report.
type Description struct {
	names.Lock     // only the Place, for a side table's monitor
	TableKey   any // the key of that
}

// name reads the key, so the caller must have called [names.Subscribe].
func (d Description) name() names.Lock {
	if d.Type == "" {
		return names.InTable(d.Place, d.TableKey)
	}
	return d.Lock
}

// A Target is what a [Wait] is for.
type Target struct {
	Queue   unsafe.Pointer // where the waiter is parked
	Lock    Lock
	Subject Subject
	// Strict says that a holder of Lock, other than a proxy, is the only one
	// who can release it.
	Strict bool
	// Returning says that the waiter is coming back from a condition, and so
	// must get the lock whatever happens.
	Returning bool
	// ForReaders says that the waiter is a writer that has only readers left to
	// wait for.
	ForReaders bool
}

// A Wait is one blocking call. It is an edge of the graph while its ticket is
// Queued and not yet Granted; before that it is waiting on a condition.
type Wait struct {
	park.Waiter

	// These are set by Begin, and read by others under the registry's latch.
	target    sys.Cell[Target]
	goroutine sys.Cell[sys.ID]
	done      sys.Cell[<-chan struct{}] // nil unless its closing ends the call
	bubble    sys.Cell[sys.Bubble]      // where done may have been made
	deadline  sys.Cell[time.Time]
	plain     sys.Cell[bool] // the call has no context
	serial    sys.Uint64     // rises at Begin and at End

	byGoroutine, byOwner chain.Node[sys.Cell[*Wait]]

	verdict  sys.Pointer[Cycle] // stored under the queue's latch
	reported sys.Cell[uint64]   // the serial under which it was reported; guarded by judge
	timer    *time.Timer        // for a cycle that it closed
	watch    sys.Pointer[watch]
}

type stripe struct {
	latch sys.SpinLatch
	waits chain.Table[sys.Cell[*Wait]]
	_     [sys.CacheLine + 24]byte
}

const stripeBits = 7

var (
	registry  [1 << stripeBits]stripe
	freeWaits sys.Pool[Wait]
)

func locate(id sys.ID) (*stripe, uint64) {
	hash := uint64(id) * sys.Golden
	return &registry[sys.Stripe(hash, stripeBits)], hash
}

// Begin registers a call that the calling goroutine makes as id, and returns
// the channel that ends its sleep. A nil ctx sleeps as plain says.
func Begin(ctx context.Context, id sys.ID, plain sys.ParkKind, t Target) (*Wait, <-chan struct{}) {
	how, done := park.KindFor(ctx, plain)
	var deadline time.Time
	if ctx != nil && !t.Returning {
		deadline, _ = ctx.Deadline()
	}
	w := freeWaits.Get()
	w.Reset(id, how)
	w.target.Set(t)
	w.deadline.Set(deadline)
	w.plain.Set(ctx == nil)
	if done != nil && !t.Returning {
		w.bubble.Set(sys.OwnBubble())
		w.done.Set(done)
	}
	w.serial.StoreLight(w.serial.Load() + 1)
	if id.IsOwner() {
		w.goroutine.Set(sys.Self())
		w.register(&w.byOwner, id)
	} else {
		w.goroutine.Set(id.Principal())
	}
	w.register(&w.byGoroutine, w.goroutine.Get())
	return w, done
}

func (w *Wait) register(n *chain.Node[sys.Cell[*Wait]], id sys.ID) {
	s, hash := locate(id)
	n.Value.Set(w)
	s.latch.Lock()
	s.waits.Insert(hash, n)
	s.latch.Unlock()
}

func unregister(n *chain.Node[sys.Cell[*Wait]], id sys.ID) {
	s, _ := locate(id)
	s.latch.Lock()
	s.waits.Remove(n)
	s.latch.Unlock()
}

// Doomed reports whether w has been chosen to break a cycle, and so must leave
// its queue. The caller holds the queue's latch.
func (w *Wait) Doomed() bool { return w.verdict.Load() != nil }

// End recycles w, which is in no list. If the call didn't get its lock, End
// returns why: a deadlock, or else the error of ctx.
func (w *Wait) End(ctx context.Context, got bool) (err error) {
	w.serial.StoreLight(w.serial.Load() + 1)
	unregister(&w.byGoroutine, w.goroutine.Get())
	if id := w.ID.Get(); id.IsOwner() {
		unregister(&w.byOwner, id)
	}
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	if t := w.watched(); t != nil {
		w.watch.Store(nil)
		t.stop()
	}
	cycle := w.verdict.Load()
	if cycle != nil {
		w.verdict.Store(nil)
	}
	w.target.Set(Target{})
	w.done.Set(nil)
	w.bubble.Set(0)
	w.Finish()
	freeWaits.Put(w)
	switch {
	case got:
		return nil
	case cycle != nil:
		sys.RaceAcquire(unsafe.Pointer(cycle))
		return cycle.fail()
	}
	return ctx.Err()
}
