package waits

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// The registry finds a Wait by the goroutine or the owner that made it. It refers to each
// Wait only weakly, so that Go's goroutine-leak profile can see a lost sleeper.
//
// A Wait stays listed when it ends, since the pool often gives it back to the same
// goroutine, which then has nothing to change. So a listing only says where to look, and
// the Wait itself says whether the goroutine is waiting.
var registry = make([]stripe, sys.Shards)

type stripe struct {
	latch    sys.SpinLatch
	listings chain.Table[listing]
	_        [sys.CacheLine + 24]byte
}

type listing struct {
	wait  sys.Cell[sys.Weak[watch.Wait]]
	id    sys.Cell[sys.ID] // 0 while it is not in the registry
	place                  // used only in a listing by goroutine
}

// A note is what this package keeps with each Wait. The registry refers to the note
// strongly, so the note must refer to its Wait only weakly.
type note struct {
	byGoroutine, byOwner chain.Node[listing]
	pooled               sys.Cell[bool] // the Wait may be reused, and so stays listed when it ends

	// These fields are set as a wait begins, and read by others under its latch.
	serial   sys.Cell[uint64]     // counts the uses of the Wait, and so tells one from the next
	bubble   sys.Cell[sys.Bubble] // where its context may have been made
	deadline sys.Cell[time.Time]
	standby  sys.Cell[bool] // its context says that a long wait is intended

	// The wait's latch guards these fields.
	noticed sys.Cell[time.Duration] // when the profile saw it join its line
	timed   sys.Cell[bool]          // it counts in its lock's debts
	outcome sys.Cell[outcome]       // how a timed wait ended

	shortcut sys.Pointer[sys.Cell[shortcut]]
	reported sys.Cell[uint64] // the serial under which a cycle named it; guarded by judge
}

// An outcome is how a wait ended. It is kept until the waiter has given up the latch, and
// can add it to the profile.
type outcome struct {
	lock   watch.Description
	at     time.Duration
	gaveUp bool
}

func noteOf(w *watch.Wait) *note { return w.Note.Get().(*note) }

func locate(id sys.ID) (*stripe, uint64) {
	return &registry[int(id)&(len(registry)-1)], uint64(id) * sys.Golden
}

// list puts n in the registry under id, or takes it out if id is 0.
func list(n *chain.Node[listing], id sys.ID) {
	old := n.Value.id.Get()
	if old == id {
		return
	}
	if old != 0 {
		s, _ := locate(old)
		s.latch.Lock()
		s.listings.Remove(n)
		s.latch.Unlock()
	}
	n.Value.id.Set(id)
	if id != 0 {
		s, hash := locate(id)
		s.latch.Lock()
		s.listings.Insert(hash, n)
		s.latch.Unlock()
	}
}

// list puts n under id, and for an owner under the calling goroutine too.
func (n *note) list(id sys.ID) {
	if id.IsOwner() {
		list(&n.byOwner, id)
		id = sys.Self()
	}
	list(&n.byGoroutine, id)
}

func (n *note) unlist() {
	list(&n.byGoroutine, 0)
	list(&n.byOwner, 0)
}

func newNote(w *watch.Wait) *note {
	n := new(note)
	weak, pooled := sys.MakeWeak(w, n.unlist)
	n.byGoroutine.Value.wait.Set(weak)
	n.byOwner.Value.wait.Set(weak)
	n.pooled.Set(pooled)
	w.Note.Set(n)
	return n
}

// waitOf returns the wait that id is in, if it is in one.
func waitOf(id sys.ID) (l Link, ok bool) {
	s, hash := locate(id)
	found := make([]sys.Weak[watch.Wait], 0, 4)
	s.latch.Lock()
	for n := s.listings.First(hash); n != nil; n = n.Next() {
		found = append(found, n.Value.wait.Get())
	}
	s.latch.Unlock()
	for _, weak := range found {
		l, ok = linkOf(weak.Value(), false)
		if ok && (l.Goroutine == id || l.ID == id) {
			return l, true
		}
	}
	return Link{}, false
}

// edgeOf returns id's edge in the wait graph, which is its wait if that is blocked on a
// lock.
func edgeOf(id sys.ID) (l Link, ok bool) {
	l, ok = waitOf(id)
	return l, ok && l.blocked()
}

// listedWaits returns the Waits that stand in a list, for a lock or for a condition, and whose
// place is wanted. A Wait that passes to another goroutine meanwhile may be returned twice.
func listedWaits(wanted func(*place) bool) (found []*watch.Wait) {
	weak := make([]sys.Weak[watch.Wait], 0, 16)
	for i := range registry {
		s := &registry[i]
		s.latch.Lock()
		for n := range s.listings.All() {
			if !n.Value.id.Get().IsOwner() && wanted(&n.Value.place) {
				weak = append(weak, n.Value.wait.Get())
			}
		}
		s.latch.Unlock()
		for _, p := range weak {
			if w := p.Value(); w != nil && w.Listed() {
				found = append(found, w)
			}
		}
		weak = weak[:0]
	}
	return found
}

// allWaits returns every wait, with its lock described.
func allWaits() (links []Link) {
	for _, w := range listedWaits(func(*place) bool { return true }) {
		if l, ok := linkOf(w, true); ok {
			links = append(links, l)
		}
	}
	return links
}

// Count returns how many calls are waiting, for a lock or for a condition.
func Count() int { return len(allWaits()) }

// StateOf reports whether id is waiting to be notified, or else is blocked on a lock.
func StateOf(id sys.ID) (waiting, blocked bool) {
	l, ok := waitOf(id)
	waiting = ok && !l.queued && !l.cancelled()
	return waiting, ok && !waiting
}
