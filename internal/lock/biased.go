package lock

import (
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A bias lets one goroutine or owner, the favoured one, enter and leave with no atomic
// operation. The favoured one stores its hold count lightly, and then checks that the count
// is below a limit. A revoker takes the limit away, fences, reads the count and moves it
// into the word. The revoker sees every store whose check passed, so only the last store
// can be in doubt, and then its check fails. The favoured one then takes the latch, and
// compares that store with what the revoker saw.
//
// The limit belongs to an epoch of the class. Ending the epoch therefore takes the limit
// from all of its biases at once, and one fence serves all of their revokers.
//
// A bias that is given while no fence can be afforded starts with its limit taken away.
// Each of its calls takes the latch, and its revoker needs no fence.

// revocation is the part of a bias's record that the latch guards.
type revocation struct {
	epoch   sys.Cell[*epoch]
	revoked sys.Cell[bool]       // a revoker has taken the limit away
	lapsed  sys.Cell[bool]       // its epoch had ended before it was revoked
	ended   sys.Cell[bool]       // the holds have moved into the word
	seen    sys.Cell[uint64]     // the number of holds that moved
	ticket  sys.Cell[sys.Ticket] // the fence that its revokers need
}

// noLimit is the limit of a bias whose limit has been taken away. It is always 0, so every
// check fails.
var noLimit sys.Uint64

// favours reports whether r is the record of a bias of l to id, revoked or not.
func (r *record) favours(l *Lock, id sys.ID) bool {
	return r != nil && r.favoured.Get() == id && r.biasOf.Get() == l.Address()
}

// storeHolds stores the favoured one's hold count, and reports whether every revoker is
// sure to see it. If not, the caller must call confirmEntry or confirmExit.
func (r *record) storeHolds(holds uint64) bool {
	r.holds.StoreLight(holds)
	return holds < r.limit.Load().Load()
}

// validHolds returns the hold count, clamped to its range. The fast path stores before it
// checks, so one exit or entry too many leaves the count out of range for a moment.
func (r *record) validHolds() uint64 { return uint64(min(max(int64(r.holds.Load()), 0), MaxHolds)) }

// confirmExit reports whether the caller's last store to r.holds took effect, after the
// check that followed that store failed. If it did not, the holds are as they were before
// the store, and the caller must try again.
func (l *Lock) confirmExit(r *record) bool {
	defer l.latch().Unlock()
	return r.lastStoreCounted()
}

// confirmEntry is confirmExit for an entry. It also moves the bias into the current epoch,
// so that the next entry is fast, or ends the bias if the class no longer allows it.
func (l *Lock) confirmEntry(r *record) bool {
	latch := l.latch()
	counted, keep := r.lastStoreCounted(), true
	if c := r.class.Load(); counted && !r.revoked.Get() {
		e := c.epoch.Load()
		keep = e == r.epoch.Get() || c.policy.Get().Bias == BiasAdaptive || c.offersBias()
		if keep {
			r.joinEpoch(e)
		}
	}
	latch.Unlock()
	if !keep {
		l.latchThin(r.favoured.Get()).Unlock()
	}
	return counted
}

// impossibleHolds equals no count that the favoured one can store.
const impossibleHolds = 1 << 63

// lastStoreCounted carries out confirmExit, for a caller that holds the latch.
func (r *record) lastStoreCounted() bool {
	holds := r.holds.Load()
	if r.ended.Get() {
		seen := r.seen.Get()
		// A user who saved a copy of the lock while it was biased can assign that back, and with
		// it r. The favoured one's stores to r must not count then.
		r.seen.Set(impossibleHolds)
		return holds == seen
	}
	if valid := r.validHolds(); valid != holds {
		r.holds.Store(valid)
		return false
	}
	return true
}

// joinEpoch puts the bias in epoch e, and gives it that epoch's limit if a fence can be
// afforded. The caller is the favoured one, and holds the latch.
func (r *record) joinEpoch(e *epoch) {
	limit := &noLimit
	if canAffordFence(sys.Now()) {
		limit = &e.limit
	}
	r.epoch.Set(e)
	r.limit.StoreLight(limit)
}

// favour makes the lock biased to id, with one hold. The caller holds the latch, and the
// record is at rest. Nobody else can change the word meanwhile, because it has either the
// biased bit or id's entering bit.
func (l *Lock) favour(id sys.ID, e *epoch) {
	rest := l.record.Load()
	c := rest.classOrDefault()
	r := newRecord(l, c)
	r.displaced.Set(rest)
	r.favoured.Set(id)
	r.biasOf.Set(l.Address())
	r.holds.StoreLight(1)
	r.joinEpoch(e)
	l.record.Store(r)
	l.word.Store(uint64(HeldBy(id, 0) | biased))
	c.count(Biases, 1)
}

// liveBias returns the record of l's bias. It returns nil if l has none, which is so for a
// biased word if the lock is only biasable or is a copy. The caller holds the latch.
func (l *Lock) liveBias() *record {
	if r := l.record.Load(); r != nil && r.biasOf.Get() == l.Address() && !r.ended.Get() {
		return r
	}
	return nil
}

// takeBias deals with a biased word that doesn't let id in. It reports true if the lock was
// biasable or its bias was idle and had lapsed, and id now holds the lock under a new bias.
// Otherwise the lock has been thin or unlocked at some time during the call, and the caller
// must look again.
func (l *Lock) takeBias(id sys.ID) bool {
	latch := l.latchRevoked(id)
	defer latch.Unlock()
	if !l.load().Biased() {
		return false
	}
	holds, lapsed := l.endBias()
	// The epoch is read before offersBias. A bulk revoke stops the offer and then ends the
	// epoch, so a new bias that slips past it is in the epoch that it ends.
	if c := l.Class(); holds == 0 && lapsed {
		if e := c.epoch.Load(); c.offersBias() {
			l.favour(id, e)
			return true
		}
	}
	l.unbias(holds)
	return false
}

// latchThin takes and returns the latch, once the lock is not biased. It revokes any bias
// on id's behalf.
func (l *Lock) latchThin(id sys.ID) *park.Latch {
	latch := l.latchRevoked(id)
	if l.load().Biased() {
		holds, _ := l.endBias()
		l.unbias(holds)
	}
	return latch
}

// latchRevoked takes and returns the latch, once any bias has been revoked and the fence
// for that is over. It gives the latch up while it fences, and so has to look again
// afterwards.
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

// revoke takes the limit away on id's behalf, and notes the fence that must be over before
// the holds can be read. None is needed if the bias had no limit or if id is the favoured
// one. The caller holds the latch.
func (r *record) revoke(id sys.ID) {
	c, e := r.class.Load(), r.epoch.Get()
	needsFence := r.limit.Load() != &noLimit && r.favoured.Get() != id
	r.limit.Store(&noLimit)
	r.revoked.Set(true)
	r.lapsed.Set(e != c.epoch.Load())
	if !r.lapsed.Get() {
		c.noteRevocation(needsFence)
	}
	switch {
	case needsFence && e != c.epoch.Load():
		r.ticket.Set(e.ticket.Get()) // The epoch has ended, so its fence will do.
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
		r = l.record.Load()
		if r.displaces() {
			l.record.Store(&r.class.Load().shared) // l is a copy, and r belongs to the original.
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
		w = HeldBy(l.load().Owner(), holds) | careful // A sleeper behind this hold needs no second fence.
	}
	if holds > WordHolds {
		l.spill(holds)
	}
	l.word.Store(uint64(w))
}
