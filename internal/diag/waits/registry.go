// Package waits knows who waits for which lock, and finds the cycles.
//
// A cycle can only be closed by a goroutine that is about to sleep, and of several
// that close one together, the last sees the others. So each follows the chain
// from its lock to that lock's holder, to the lock that the holder waits for, and
// so on for a few links. What is longer, or has to stand for a while before it is
// reported, is left to a sweep of all the waits. A lock that doesn't block pays
// nothing.
package waits

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// The registry finds a Wait by the goroutine or the owner that made it. It refers
// to each only weakly, so that Go's goroutine-leak profile can see a lost sleeper.
//
// A Wait stays listed when it ends, since a pool mostly gives it back to the same
// goroutine. So a listing is only a place to look.
var registry [1 << stripeBits]stripe

const stripeBits = 7

type stripe struct {
	latch    sys.SpinLatch
	listings chain.Table[listing]
	_        [sys.CacheLine + 24]byte
}

type listing struct {
	wait sys.Cell[sys.Weak[watch.Wait]]
	id   sys.Cell[sys.ID] // 0 while it is not in the registry
}

// A note is what this package keeps with each Wait. It must not refer to that.
type note struct {
	byGoroutine, byOwner chain.Node[listing]
	pooled               sys.Cell[bool]

	// These are set as a wait begins, and read by others under its latch.
	serial   sys.Cell[uint64]
	bubble   sys.Cell[sys.Bubble] // where its context may have been made
	deadline sys.Cell[time.Time]

	// The latch guards these.
	watched sys.Cell[bool]         // it keeps the watchdog running
	slept   sys.Cell[bool]         // in its line; kept only if it has an account
	outcome sys.Cell[outcome]      // likewise
	batch   sys.Cell[watch.Totals] // if the outcome says so

	reported sys.Cell[uint64] // the serial under which a cycle named it; guarded by judge
}

func noteOf(w *watch.Wait) *note { return w.Note.Get().(*note) }

func locate(id sys.ID) (*stripe, uint64) {
	hash := uint64(id) * sys.Golden
	return &registry[sys.Stripe(hash, stripeBits)], hash
}

// list puts n under id, or takes it out for 0.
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
	if n.Value.id.Set(id); id != 0 {
		s, hash := locate(id)
		s.latch.Lock()
		s.listings.Insert(hash, n)
		s.latch.Unlock()
	}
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

// observer is this package's end of the seam.
type observer struct{}

func init() { watch.Waits = new(observer) }

//go:norace
func (*observer) Began(w *watch.Wait) {
	n, _ := w.Note.Get().(*note)
	if n == nil {
		n = newNote(w)
	}
	c := w.Call.Peek()
	n.serial.Set(n.serial.Get() + 1)
	if c.Ctx != nil && !c.Returning {
		deadline, _ := c.Ctx.Deadline()
		n.deadline.Set(deadline)
	}
	if w.Done.Get() != nil && (!c.Returning || c.ID.IsOwner()) {
		n.bubble.Set(sys.OwnBubble())
	}
	if c.ID.IsOwner() {
		list(&n.byOwner, c.ID)
		list(&n.byGoroutine, sys.Self())
	} else if id := c.ID.Principal(); id != 0 && id != n.byGoroutine.Value.id.Get() {
		list(&n.byGoroutine, id)
	}
}

func (*observer) Ended(w *watch.Wait) {
	n := noteOf(w)
	if n.watched.Get() {
		n.watched.Set(false)
		watchdog.release()
	}
	if a := accountOf(w); a != nil {
		a.finish(w)
	}
	if !n.pooled.Get() {
		n.unlist()
	}
}

// waitOf returns the wait that id is in, if it is in one.
func waitOf(id sys.ID) (l Link, ok bool) {
	id = id.Principal()
	s, hash := locate(id)
	found := make([]sys.Weak[watch.Wait], 0, 4)
	s.latch.Lock()
	for n := s.listings.First(hash); n != nil; n = n.Next() {
		found = append(found, n.Value.wait.Get())
	}
	s.latch.Unlock()
	for _, weak := range found {
		if l, ok = linkOf(weak.Value(), false); ok && (l.Goroutine == id || l.ID == id) {
			return l, true
		}
	}
	return Link{}, false
}

// edgeOf is waitOf for a wait that only the lock's holders can end.
func edgeOf(id sys.ID) (l Link, ok bool) {
	l, ok = waitOf(id)
	return l, ok && l.blocked()
}

// allWaits returns every wait, with its lock described.
func allWaits() (links []Link) {
	var found []sys.Weak[watch.Wait]
	for i := range registry {
		s := &registry[i]
		s.latch.Lock()
		for n := range s.listings.All() {
			if !n.Value.id.Get().IsOwner() {
				found = append(found, n.Value.wait.Get())
			}
		}
		s.latch.Unlock()
	}
	links = make([]Link, 0, len(found))
	seen := make(map[*watch.Wait]bool, len(found)) // One may move between stripes meanwhile.
	for _, weak := range found {
		if l, ok := linkOf(weak.Value(), true); ok && !seen[l.wait] {
			links, seen[l.wait] = append(links, l), true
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
