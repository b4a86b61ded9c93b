package lock

import (
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A bias lets one goroutine or owner, the favoured one, enter and leave with no
// atomic operation. It stores its hold count lightly, and then checks the count
// against a limit. A revoker takes the limit away, fences, reads the count and
// moves it into the word. Only the last store can be in doubt, and if so its check
// fails. The favoured one then takes the latch, and compares that store with what
// the revoker saw.
//
// The limit belongs to an epoch of the class, so ending the epoch takes it from
// all of those biases at once, and one fence serves their revokers. A bias that is
// given while no fence can be afforded has no limit from the start: each of its
// calls takes the latch, and its revoker needs no fence.

// revocation is the part of a bias's record that the latch guards.
type revocation struct {
	epoch   sys.Cell[*epoch]
	revoked sys.Cell[bool]
	lapsed  sys.Cell[bool]       // its epoch had ended before it was revoked
	ended   sys.Cell[bool]       // the holds have moved into the word
	seen    sys.Cell[uint64]     // how many did
	ticket  sys.Cell[sys.Ticket] // the fence that its revokers need
}

// noLimit is always 0, which fails every check.
var noLimit sys.Uint64

// favours reports whether r is the record of a bias of l to id, revoked or not.
func (r *record) favours(l *Lock, id sys.ID) bool {
	return r != nil && r.favoured.Get() == id && r.of.Get() == l.Address()
}

// count stores the holds, and reports whether any revoker will see them.
func (r *record) count(holds uint64) bool {
	r.holds.StoreLight(holds)
	return holds < r.limit.Load().Load()
}

// validHolds returns the holds, less a store that passed either end of their range.
func (r *record) validHolds() uint64 { return uint64(min(max(int64(r.holds.Load()), 0), MaxHolds)) }

// confirmExit reports whether the caller's last store to r.holds took effect,
// after its own check could not say. If not, the holds are as before that store.
func (l *Lock) confirmExit(r *record) bool {
	defer l.latch().Unlock()
	return r.counted()
}

// confirmEntry is confirmExit for an entry. It also brings the bias up to date,
// so that the next entry is fast.
func (l *Lock) confirmEntry(r *record) bool {
	latch := l.latch()
	counted, keep := r.counted(), true
	if c := r.class.Load(); counted && !r.revoked.Get() {
		e := c.epoch.Load()
		if keep = e == r.epoch.Get() || c.policy.Get().Bias == BiasAdaptive || c.offersBias(); keep {
			r.join(e)
		}
	}
	if latch.Unlock(); !keep {
		l.latchThin(r.favoured.Get()).Unlock()
	}
	return counted
}

// counted is confirmExit, for a caller that holds the latch.
func (r *record) counted() bool {
	holds := r.holds.Load()
	if r.ended.Get() {
		seen := r.seen.Get()
		r.seen.Set(1 << 63) // A copy of the lock may bring r back, and must match nothing.
		return holds == seen
	}
	if valid := r.validHolds(); valid != holds {
		r.holds.Store(valid)
		return false
	}
	return true
}

// join puts the bias in epoch e. The caller is the favoured one, and holds the latch.
func (r *record) join(e *epoch) {
	limit := &noLimit
	if canAffordFence(sys.Now()) {
		limit = &e.limit
	}
	r.epoch.Set(e)
	r.limit.StoreLight(limit)
}

// favour makes the lock biased to id, with one hold. The caller holds the latch,
// and the record is at rest. The word is biasable, or id is entering it.
func (l *Lock) favour(id sys.ID, e *epoch) {
	rest := l.record.Load()
	c := rest.classOrDefault()
	r := newRecord(l, c)
	r.displaced.Set(rest)
	r.favoured.Set(id)
	r.of.Set(l.Address())
	r.holds.StoreLight(1)
	r.join(e)
	l.record.Store(r)
	l.word.Store(uint64(HeldBy(id, 0) | biased))
	c.count(Biases, 1)
}

// liveBias returns the record of a biased word, or nil if the lock is biasable or
// is a copy. The caller holds the latch.
func (l *Lock) liveBias() *record {
	if r := l.record.Load(); r != nil && r.of.Get() == l.Address() && !r.ended.Get() {
		return r
	}
	return nil
}

// takeBias deals with a biased word that id can't enter by. It reports true if
// the bias was free for the taking, and id now holds the lock. Otherwise the lock
// has been thin or unlocked since the call began.
func (l *Lock) takeBias(id sys.ID) bool {
	latch := l.latchRevoked(id)
	defer latch.Unlock()
	if !l.load().Biased() {
		return false
	}
	holds, lapsed := l.endBias()
	// A bulk revoke stops offering before it ends the epoch, so an epoch that is
	// read first is one that it will end.
	if c := l.Class(); holds == 0 && lapsed {
		if e := c.epoch.Load(); c.offersBias() {
			l.favour(id, e)
			return true
		}
	}
	l.unbias(holds)
	return false
}

// latchThin takes the latch, and on id's behalf makes sure that the lock is not biased.
func (l *Lock) latchThin(id sys.ID) *park.Latch {
	latch := l.latchRevoked(id)
	if l.load().Biased() {
		holds, _ := l.endBias()
		l.unbias(holds)
	}
	return latch
}

// latchRevoked takes the latch, at a time when any bias has been revoked and fenced.
func (l *Lock) latchRevoked(id sys.ID) *park.Latch {
	for {
		latch := l.latch()
		r := l.liveBias()
		if r == nil {
			return latch
		}
		if !r.revoked.Get() {
			r.revoke(id)
		}
		ticket := r.ticket.Get()
		if ticket.Fenced() {
			return latch
		}
		latch.Unlock()
		Fence(ticket)
	}
}

// revoke takes the limit away on id's behalf. The caller holds the latch.
func (r *record) revoke(id sys.ID) {
	c, e := r.class.Load(), r.epoch.Get()
	needsFence := r.limit.Load() != &noLimit && r.favoured.Get() != id
	r.limit.Store(&noLimit)
	r.revoked.Set(true)
	if r.lapsed.Set(e != c.epoch.Load()); !r.lapsed.Get() {
		c.noteRevocation(needsFence)
	}
	switch {
	case needsFence && e != c.epoch.Load():
		r.ticket.Set(e.ticket.Get())
	case needsFence:
		r.ticket.Set(sys.NewTicket())
	}
}

// endBias puts the record of a biased word back at rest, and returns the favoured
// one's holds. lapsed reports that there was no current bias to end. The caller
// has called latchRevoked, and must go on to replace the word.
func (l *Lock) endBias() (holds int, lapsed bool) {
	r := l.liveBias()
	if r == nil {
		if r = l.record.Load(); r.displaces() {
			l.record.Store(&r.class.Load().shared) // It came with a copy.
		}
		return 0, true
	}
	if r.class.Load().policy.Get().Bias == BiasAdaptive {
		own := l.ownRecord()
		own.losses.Set(min(own.losses.Get()+1, maxLosses))
	}
	r.seen.Set(r.validHolds())
	r.ended.Set(true)
	l.record.Store(r.displaced.Get())
	return int(r.seen.Get()), r.lapsed.Get()
}

// unbias replaces a biased word with a thin or an unlocked one.
func (l *Lock) unbias(holds int) {
	w := Word(used)
	if holds > 0 {
		w = HeldBy(l.load().Owner(), holds) | careful // A sleeper then needs no second fence.
	}
	if holds > WordHolds {
		l.spill(holds)
	}
	l.word.Store(uint64(w))
}
