// Package lock is the state machine behind every exclusive lock.
//
// A [Lock] is a mark word (package mark), a pointer to a record, and, while
// anyone waits, a queue in the parking lot (package park). "The latch" below is
// that queue's latch, which can be taken whether or not anyone waits. Every
// change of mode happens under it.
//
// # Thin
//
// Entering and leaving are each a compare-and-swap on the word.
//
// # Inflated
//
// The same, but anyone who changes the queues then calls settle, which brings
// the word into line with them: it sets Wake if the last release must visit
// them, and if the lock is free it wakes the first entrant or hands it the
// lock. Since settle ends in a compare-and-swap, a release either comes first
// and is seen, or comes later and sees Wake.
//
// # Light
//
// A thin lock that has gone a while without a sleeper is released by a light
// store. That store can land arbitrarily late, so nobody but the holder can
// leave more than a hint in a held Light word. A sleeper raises a count in the
// watchers array instead, fences, and reads the word again; the holder stores
// and then reads the count. One of them sees the other, and that one calls
// settle, which ends the mode.
//
// # Biased
//
// The favoured goroutine counts its holds in the record with light stores, and
// after each one checks that it is still favoured. A revoker withdraws the
// favour, fences, reads the count and moves it into the word. Only the favoured
// goroutine's last store can be in doubt, and if so its check fails; it then
// takes the latch and compares that store with what the revoker saw. A record is
// never favoured again, so a late store harms nothing.
//
// An entry also checks that the class's epoch is the record's. So once a later
// epoch has been fenced, a count that reads zero is zero or in doubt, and the
// revoker needs no fence of its own. A count that doesn't may hide an exit.
//
// # After a release
//
// The next holder may reset or copy the lock while a release is still
// returning. So once a release has taken effect, it touches the lock again only
// under the latch, and only if someone is queued there.
//
// The engine declares no edges to the race detector. Its callers do.
package lock

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Lock is an exclusive lock. The zero value is free and of the default class.
type Lock struct {
	word   sys.Uint64
	record sys.Pointer[record] // nil until the lock has a class or a history
}

// A Kind is the set of rules that a call follows. Its value is the most holds
// that it allows.
type Kind uint64

const (
	// Monitor rules are Java's: re-entrant, and only the holder releases.
	Monitor Kind = MaxHolds
	// Mutex rules are Go's: not re-entrant, and anyone releases.
	Mutex Kind = 1

	// MaxHolds is the deepest re-entry.
	MaxHolds = 1 << 24
)

func (l *Lock) load() mark.Word { return mark.Word(l.word.Load()) }

func (l *Lock) swap(old, w mark.Word) bool { return l.word.CompareAndSwap(uint64(old), uint64(w)) }

func (l *Lock) latch() *park.Queue { return park.Lock(unsafe.Pointer(l)) }

// Plain is the nil context, which stands for a call that takes none. It differs
// from context.Background in a testing/synctest bubble: see [sys.ParkKind].
var Plain context.Context

// Acquire takes the lock for id. It fails only after waiting: when ctx ends, or
// to break a deadlock, which for a Plain call is a panic.
func (l *Lock) Acquire(ctx context.Context, id sys.ID, kind Kind) error {
	if l.Try(id, kind) {
		return nil
	}
	return l.contend(Call{Ctx: ctx, ID: id, Kind: kind, Strict: kind == Monitor})
}

// Try takes the lock for id unless that means waiting for a holder.
func (l *Lock) Try(id sys.ID, kind Kind) bool {
	for {
		if r := l.record.Load(); r.favours(l, id) {
			if n := r.holds.Load(); n < uint64(kind) {
				r.holds.StoreLight(n + 1)
				if r.stillFavours(id) && r.current() || l.confirmEntry(r) {
					return true
				}
				continue
			}
			if kind == Monitor {
				panic(ErrTooManyHolds)
			}
		}
		switch w := l.load(); {
		case w.Is(mark.Biased):
			if l.takeBias(id) {
				return true
			}
		case w.Held():
			if kind != Monitor || w.Owner() != id {
				return false
			}
			n := l.holdsIn(w)
			if n == MaxHolds {
				panic(ErrTooManyHolds)
			}
			l.setHolds(n + 1)
			return true
		case w.Due():
			if l.review(id) {
				return true
			}
		case l.swap(w, w.Entered(id)):
			return true
		}
	}
}

// Release gives up one hold. It reports false, and changes nothing, if there is
// none that id may give up.
func (l *Lock) Release(id sys.ID, kind Kind) bool {
	for {
		if r := l.record.Load(); r.favours(l, id) {
			n := r.holds.Load()
			if n == 0 {
				return false
			}
			r.holds.StoreLight(n - 1)
			if r.stillFavours(id) || l.confirmExit(r) {
				return true
			}
			continue
		}
		switch w := l.load(); {
		case kind == Monitor && w.Owner() != id:
			return false
		case w.Is(mark.Biased):
			if !l.unbiasHeld(id) {
				return false
			}
		case !w.Held():
			return false
		case w.Holds() > 1:
			l.setHolds(l.holdsIn(w) - 1)
			return true
		case w.Is(mark.Wake) && !w.Is(mark.Inflated):
			if l.swap(w, w&^mark.Wake) {
				released := l.Release(id, kind)
				sys.Pause(opening)
				return released
			}
		case w.Is(mark.Wake), w.Is(mark.Light) && l.watched():
			return l.releaseToQueue()
		case w.Is(mark.Light):
			l.word.StoreLight(uint64(w - 1))
			if l.watched() {
				l.serveWatcher()
			}
			return true
		case l.swap(w, w-1):
			return true
		}
	}
}

// Holds returns how many times id holds the lock. Only id may ask.
func (l *Lock) Holds(id sys.ID) int {
	if r := l.record.Load(); r.favours(l, id) {
		return int(r.holds.Load())
	}
	w := l.load()
	if w.Owner() != id {
		return 0
	}
	if !w.Is(mark.Biased) {
		return l.holdsIn(w)
	}
	// The bias is being revoked, or came with a copy.
	if s := l.Inspect(); s.Word.Owner() == id {
		return s.Holds
	}
	return 0
}

// holdsIn returns the hold count for w, which is not biased.
func (l *Lock) holdsIn(w mark.Word) int {
	if w.Holds() < mark.Spilled {
		return w.Holds()
	}
	return int(l.record.Load().spill.Load())
}

// setHolds changes the count of a lock that the caller holds and that is not
// biased, to n > 0.
func (l *Lock) setHolds(n int) {
	if n >= mark.Spilled {
		r := l.record.Load()
		if !r.describes(l) {
			q := l.latch()
			r = l.ownRecord()
			q.Unlock()
		}
		r.spill.Store(uint64(n))
	}
	for {
		if w := l.load(); w == w.WithHolds(n) || l.swap(w, w.WithHolds(n)) {
			return
		}
	}
}

// Adopt makes a lock that nobody else can reach a lock of class c, held n
// times by id.
func (l *Lock) Adopt(c *Class, id sys.ID, n int) {
	if l.record.Load() == nil {
		l.record.Store(&c.shared)
	}
	l.word.StoreLight(uint64(mark.Owned(id).WithHolds(n)))
	if n >= mark.Spilled {
		l.setHolds(n)
	}
}
