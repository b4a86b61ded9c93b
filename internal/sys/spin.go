//go:build !explore

package sys

import (
	"math/rand/v2"
	"time"
	"unsafe"
)

// A caller that finds a lock taken has three choices, and which is best depends on the
// load. Each address remembers how the lock has lately behaved:
//
//	the lock                          the caller
//	comes free and stays free         spins, and takes it at once
//	is retaken as soon as it is free  stands aside for a while, and then spins
//	doesn't come free                 looks once, and sleeps
//
// A lock that is retaken at once is used flat out by another core. Each look takes its
// cache line from that core, and each change of hands takes the data too. Both cores get
// more done by taking long turns. A third core could add nothing to that, so a caller that is
// able to sleep does so if another is standing aside already. Any other stands aside for longer
// the more there are, up to a limit, so that between them they disturb the holder as seldom as one would.
const (
	firstLook, slowestLook = 40 * time.Nanosecond, 1280 * time.Nanosecond
	// spinFor is about what a sleep and its wake-up cost in work, and longSpin how long they can
	// leave a core idle.
	spinFor, longSpin = 6 * time.Microsecond, 16 * time.Microsecond
	asideFor          = 25 * time.Microsecond
	maxAside          = 16 // times asideFor
	// A load that takes quickestMiss longer than reading the clock has missed the cache. One
	// that takes longer than slowestMiss has been interrupted too.
	quickestMiss, slowestMiss = 15 * time.Nanosecond, 400 * time.Nanosecond
)

// A habit is what has been learned of the locks at some addresses. Most spins on a calm lock
// don't write to it, or its cache line would have to change hands along with the lock's.
type habit struct {
	failures Hint   // spins in a row, more or less, in which the lock didn't come free in time
	rush     Hint   // how sure it is that the lock is used flat out
	calls    Hint   // that have found it hopeless
	miss     Hint   // how long the lock's line has lately taken to come from another core
	aside    Uint64 // how many callers of Spin stand aside
	credit   Hint   // what couriers have lately saved: see courier.go
	relays   Hint   // that have gone without couriers
	_        [CacheLine - 56]byte
}

const (
	maxFailures          = 8
	maxRush, rushedAbove = 8, 4
	// A calm lock is watched, and a hopeless one is spun on, once in this many calls.
	watchEvery, spinEvery = 16, 256

	habitBits = 8
)

var habits [1 << habitBits]habit

// invitation is set while a hopeless lock is spun on again, and stays set if that pays. The
// next caller at any hopeless lock then spins too. Two goroutines that take turns wait on two
// locks, and each can spin only for as long as the other stays awake, so they must start together.
var invitation Hint

func habitOf(word *Uint64) *habit    { return habitAt(uintptr(unsafe.Pointer(word))) }
func habitAt(address uintptr) *habit { return &habits[Stripe(Mix(address), habitBits)] }

// retryIsDue counts a call at a hopeless lock, and reports true for one in spinEvery.
func (h *habit) retryIsDue() bool {
	h.calls.Set(h.calls.Get() + 1)
	return h.calls.Get()%spinEvery == 0
}

// limits returns how long to spin, and how soon the lock must come free for that to have paid.
func (h *habit) limits() (limit, inTime time.Duration) {
	switch failures := h.failures.Get(); {
	case h.rush.Get() > 0: // The holds are short, so a longer spin would see nothing new.
	case failures == 0:
		return longSpin, spinFor // A hold that is unusually slow is waited out.
	case failures == maxFailures:
		// The caller may have just woken the one who is to release the lock, and another
		// processor takes this long to pick that one up. Both can spin from then on.
		return longSpin, longSpin
	}
	return spinFor, spinFor
}

func learn(hint *Hint, value int64) {
	if hint.Get() != value {
		hint.Set(value)
	}
}

func (h *habit) learnSpin(cameFree bool) {
	if cameFree {
		learn(&h.failures, h.failures.Get()/2)
	} else {
		learn(&h.failures, min(h.failures.Get()+1, maxFailures))
	}
}

// learnRush leans towards calm, since standing aside in vain costs more than a change of hands.
func (h *habit) learnRush(retaken bool) {
	if retaken {
		learn(&h.rush, min(h.rush.Get()+1, maxRush))
	} else {
		learn(&h.rush, max(h.rush.Get()-3, 0))
	}
}

// Spin watches word until none of the bits in taken is set and try succeeds. It
// gives up after some microseconds, after one look where spinning has not paid, or at once
// if it would have to stand aside and who doesn't let it.
func Spin(word *Uint64, taken uint64, who Aside, try func() bool) bool {
	h, watch := habitOf(word), true
	rush := h.rush.Get()
	if who == NoneAside {
		h, rush = habitAt(uintptr(unsafe.Pointer(word))+1), 0 // It waits for something else than the word's other callers do.
	}
	switch {
	case !CanSpin():
		return false
	case rush > rushedAbove:
		if !h.standAside(who, Pause) {
			return false
		}
	case rush > 0:
	case h.failures.Get() < maxFailures:
		watch = rand.Uint32()%watchEvery == 0
	case invitation.Get() != 0:
		invitation.Set(0)
	case h.retryIsDue():
		invitation.Set(1)
		got := h.spin(word, taken, who, watch, try)
		if !got {
			invitation.Set(0)
		}
		return got
	default:
		Pause(firstLook)
		got := word.Load()&taken == 0 && try()
		h.learnSpin(got)
		return got
	}
	return h.spin(word, taken, who, watch, try)
}

// standAside leaves the lock alone for a while, or reports false if the caller should sleep instead. pause is [Pause].
func (h *habit) standAside(who Aside, pause func(time.Duration)) bool {
	callers := uint64(1)
	if who == AllAside {
		callers = h.aside.Add(1)
	} else if !h.aside.CompareAndSwap(0, 1) {
		return false
	}
	for range min(callers, maxAside) {
		pause(asideFor)
	}
	h.aside.Add(-1)
	return true
}

// spin is the rest of Spin. With watch, it also finds out whether the lock is retaken at once.
func (h *habit) spin(word *Uint64, taken uint64, who Aside, watch bool, try func() bool) (got bool) {
	limit, inTime := h.limits()
	cameFree := false
	for spent, from := time.Duration(0), time.Duration(0); spent < limit && !got; {
		step := min(max((spent-from)/2, firstLook), slowestLook) // So a look is late by at most half of the wait.
		Pause(step)
		early := spent < inTime
		spent += step
		w := word.Load()
		if w&taken != 0 {
			continue
		}
		cameFree = cameFree || early
		if h.rush.Get() > 0 {
			from = spent // The gaps are short, so it takes many looks to hit one.
		}
		if watch && who != NoneAside {
			watch = false
			h.learnRush(h.isWritten(word, w))
		}
		got = try()
	}
	if !cameFree && !got && who != NoneAside {
		h.learnRush(h.isWritten(word, word.Load())) // It may be free for too short a time to be seen.
	}
	h.learnSpin(cameFree)
	return got
}

// Soon reports whether happened comes true within about this time, which is some microseconds.
func Soon(within time.Duration, happened func() bool) bool {
	const step = 500 * time.Nanosecond
	for spent := time.Duration(0); spent < within && CanSpin(); spent += step {
		Pause(step)
		if happened() {
			return true
		}
	}
	return false
}

// isWritten reports whether another core writes to word, which was just w, within a short time.
// On two processors that is a little over two cache misses, which is what a change of hands costs, for
// the lock and its data. A holder that comes back sooner does less outside the lock than moving the lock would
// take. The more processors there are, the likelier that a write is some other caller's, and so the
// shorter the watch, down to half a miss.
//
// A whole hold can come and go in that time and leave w as it was, but it takes the cache
// line away, which shows in how long a load takes. That also keeps the length of a miss up to
// date. It differs fivefold between near and far cores of one processor.
func (h *habit) isWritten(word *Uint64, w uint64) bool {
	var cached Uint64
	usual := time.Duration(h.miss.Get())
	Pause(max(5*usual/time.Duration(Processors()), usual/2))
	before := time.Since(start)
	changed := word.Load() != w
	after := time.Since(start)
	cached.Load()
	miss := after - before - (time.Since(start) - after)
	// Under the race detector, a load's time says more about the detector than about the cache.
	if Race || miss <= quickestMiss {
		// Two threads of one core share a cache, so there only a look can show a hold.
		for looks := 0; looks < 2 && !changed; looks++ {
			Pause(quickestMiss)
			changed = word.Load() != w
		}
		return changed
	}
	h.miss.Set(int64(usual + (min(miss, slowestMiss)-usual)/4))
	return true
}
