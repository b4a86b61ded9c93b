package lock

import (
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// All in steps of sys.Pause.
const (
	maxSpin = 256 // how long a contender watches the word before it sleeps
	// A lock that its holder takes again at once is better left alone for a
	// while, since every look and every change of hands moves its cache line.
	courtesy = 88
	// After that the contender asks, and the holder stays away for this long.
	opening = 6
	// A successor waits for up to this many openings. See standBy.
	standBys = 6
)

const spinBits = 8

// spinMisses counts, by address, the spins in a row that ended in sleep. Each
// halves the next, since the holds are long or the holder has no processor. The
// counts are hints: locks share them, and updates can be lost.
var spinMisses [1 << spinBits]sys.Uint64

func (l *Lock) spinMisses() *sys.Uint64 {
	return &spinMisses[sys.Stripe(sys.Mix(l.address()), spinBits)]
}

// spinLimit tries the longest spin again now and then, in case things have changed.
func (l *Lock) spinLimit() int {
	if !sys.Multicore {
		return 0
	}
	if sys.Exploring {
		return 1
	}
	misses := l.spinMisses().Load()
	if misses%32 == 0 {
		return maxSpin
	}
	return maxSpin >> min(misses, 6)
}

func (l *Lock) noteSpin(won bool) bool {
	if sys.Exploring {
		return won
	}
	if misses := l.spinMisses(); !won {
		misses.StoreLight(misses.Load() + 1)
	} else if misses.Load() != 0 {
		misses.StoreLight(0)
	}
	return won
}

// spin tries for the lock without sleeping, and reports whether it got it.
func (l *Lock) spin(id sys.ID, kind Kind) bool {
	last, polite := l.load(), !sys.Exploring
	for range l.spinLimit() {
		sys.Pause(1)
		w := l.load()
		entered := turn(w) != turn(last)
		if polite && entered && w.Owner() == last.Owner() && (last.Held() || w.Streak() > last.Streak()+1) {
			sys.Pause(courtesy)
			polite, w = false, l.load()
		}
		last = w
		if !w.Held() {
			if !(polite && entered) && l.Try(id, kind) {
				return l.noteSpin(true)
			}
		} else if !polite && !w.Is(mark.Wake) {
			// Ask for an opening. A light store may wipe this out, harmlessly.
			l.swap(w, w|mark.Wake)
		}
	}
	return l.noteSpin(false)
}

// turn returns the part of w that changes when someone enters.
func turn(w mark.Word) mark.Word { return w &^ (mark.HoldsMask | mark.Wake) }

// standBy lets a holder that keeps re-entering go on a little before the woken
// successor asks for the lock. Often it ends in a wait, and hands the lock over.
func (l *Lock) standBy(me *park.Waiter) {
	if !sys.Multicore || sys.Exploring {
		return
	}
	var last mark.Word
	for i := 0; i < standBys && me.Granted.Load() == 0; i++ {
		w := l.load()
		if w == last {
			return
		}
		last = w
		sys.Pause(opening)
	}
}

// spinForGrant reports whether a successor that has asked for the lock is
// given it before it is time to sleep.
func (l *Lock) spinForGrant(me *park.Waiter) bool {
	for range l.spinLimit() {
		if me.Granted.Load() != 0 {
			return l.noteSpin(true)
		}
		sys.Pause(1)
	}
	return l.noteSpin(false)
}
