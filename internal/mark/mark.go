// Package mark lays out the mark word, the 64 bits that hold a lock's state.
//
//	63    16 15     9     8        7       6      5        4         3      2    0
//	| owner | streak | waiting | mixed | light | wake | inflated | biased | holds |
//
//	state     biased inflated holds  owner
//	unlocked  0      0        0      the last holder, or 0 before first use
//	thin      0      0        1..7   the holder
//	inflated  0      1        0..7   the holder, or the last one
//	biasable  1      0        0      0
//	biased    1      0        0      the favoured one; its record has the holds
//
// Package lock explains who may change which bits, and when.
package mark

import (
	"fmt"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Word is one value of a mark word.
type Word uint64

const (
	// HoldsMask covers the hold count. Its top value, Spilled, means that the
	// count is in the lock's record.
	HoldsMask Word = 1<<3 - 1
	Spilled        = int(HoldsMask)

	// Biased says that the lock's record, not the word, says who holds it.
	Biased Word = 1 << 3
	// Inflated says that the lock has queues. It is exact whenever nobody holds
	// their latch, except that a held Light word can't be marked.
	Inflated Word = 1 << 4
	// Wake says that the last release must visit the queues. It is never wrongly
	// clear. A spinner also sets it, as a hint that it would like an opening.
	Wake Word = 1 << 5
	// Light says that the last release may be a light store.
	Light Word = 1 << 6
	// Mixed says that the owner has changed during this streak.
	Mixed Word = 1 << 7
	// Waiting says that the wait set isn't empty. It is as exact as Inflated.
	Waiting Word = 1 << 8

	// StreakMask covers the count of acquisitions since the lock's mode was last
	// reviewed. When it is full, the next acquisition must review it first.
	StreakMask Word = MaxStreak << StreakShift
	StreakUnit Word = 1 << StreakShift
)

// Positions and sizes of the wide fields.
const (
	StreakShift = 9
	MaxStreak   = 1<<7 - 1
	OwnerShift  = 64 - sys.IDBits
)

// Owned returns the word that has only its owner set.
func Owned(id sys.ID) Word { return Word(id) << OwnerShift }

// Is reports whether any of flags is set.
func (w Word) Is(flags Word) bool { return w&flags != 0 }

// Held reports whether a word that is not biased is held.
func (w Word) Held() bool { return w.Is(HoldsMask) }

// Holds returns the hold count, up to Spilled.
func (w Word) Holds() int { return int(w & HoldsMask) }

// Owner returns the owner field.
func (w Word) Owner() sys.ID { return sys.ID(w >> OwnerShift) }

// Streak returns the streak field.
func (w Word) Streak() int { return int(w & StreakMask >> StreakShift) }

// Due reports whether the streak is full.
func (w Word) Due() bool { return w&StreakMask == StreakMask }

// WithHolds returns w with a hold count of n, or Spilled if n doesn't fit.
func (w Word) WithHolds(n int) Word { return w&^HoldsMask | Word(min(n, Spilled)) }

// WithStreak returns w with a streak of n.
func (w Word) WithStreak(n int) Word { return w&^StreakMask | Word(n)<<StreakShift }

// Entered returns w held once by id. w must be free and not due.
func (w Word) Entered(id sys.ID) Word {
	if w.Owner() != id {
		w = w&(1<<OwnerShift-1) | Owned(id) | Mixed
	}
	return w + StreakUnit + 1
}

// String labels the bit fields.
func (w Word) String() string {
	bit := func(flag Word) Word { return min(w&flag, 1) }
	return fmt.Sprintf("%#016x (owner:%d streak:%d waiting:%d mixed:%d light:%d wake:%d inflated:%d biased:%d holds:%d)",
		uint64(w), w.Owner(), w.Streak(),
		bit(Waiting), bit(Mixed), bit(Light), bit(Wake), bit(Inflated), bit(Biased), w.Holds())
}
