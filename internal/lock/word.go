package lock

import (
	"fmt"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Lock is an exclusive lock. The zero value is free and of the default class.
type Lock struct {
	word   sys.Uint64
	record sys.Pointer[record]
}

// A Word is one value of a mark word.
type Word uint64

const (
	// biased says that the holds are counted in a bias's record, and not in the word.
	biased = 1 << iota
	// careful sends the release of a hold down the slow path, which tells the tracer and
	// releases with an atomic operation. A sleeper behind such a hold needs no fence.
	// A free word has no hold to be careful of, so SetClass borrows the bit to show that the
	// lock has not been used since.
	careful
	// entering says that the goroutine which took this hold is about to store to the word
	// again. Anyone may release a mutex, but must wait until that store has landed.
	entering
	// used is the whole word of a Monitor that has been released. It lets SetClass tell
	// that lock from a new one.
	used
	// marked says that an observer is timing this hold. See mark.go.
	marked
	oneHold

	ownerShift = 64 - sys.IDBits
	flagsMask  = oneHold - 1
	holdsMask  = 1<<ownerShift - oneHold

	// WordHolds is the most holds that a word counts. The lock's queue counts the rest.
	WordHolds = holdsMask / oneHold
	// MaxHolds is the deepest re-entry.
	MaxHolds = 1 << 24
)

// HeldBy returns the word of a thin lock that id holds this many times.
func HeldBy(id sys.ID, holds int) Word {
	return Word(id)<<ownerShift | Word(min(holds, WordHolds))*oneHold
}

// Owner returns the ID of the holder, or of whoever a bias favours, or 0.
func (w Word) Owner() sys.ID { return sys.ID(w >> ownerShift) }

// Biased reports whether the lock is biased or biasable.
func (w Word) Biased() bool { return w&biased != 0 }

func (w Word) holds() int { return int(w & holdsMask / oneHold) }
func (w Word) free() bool { return w&(holdsMask|biased) == 0 }

// String labels the bit fields.
func (w Word) String() string {
	bit := func(flag Word) Word { return min(w&flag, 1) }
	return fmt.Sprintf("%#016x (owner:%d holds:%d marked:%d used:%d entering:%d careful:%d biased:%d)",
		uint64(w), w.Owner(), w.holds(), bit(marked), bit(used), bit(entering), bit(careful), bit(biased))
}

// A Kind is the set of rules that a call follows.
type Kind uint8

const (
	// Mutex rules are Go's: not re-entrant, and anyone releases.
	Mutex Kind = iota
	// Monitor rules are Java's: re-entrant, and only the holder releases.
	Monitor
	// Guard rules are those of a Mutex that only the end of its section releases.
	Guard
)

func (k Kind) String() string { return [...]string{"Mutex", "Monitor", "Guarded"}[k] }

// idle returns the word that a release leaves.
func (k Kind) idle() Word {
	if k == Monitor {
		return used
	}
	return 0
}

func (l *Lock) load() Word { return Word(l.word.Load()) }

// latch takes the lock's latch, and returns it for the caller to unlock.
func (l *Lock) latch() *park.Latch { return park.LatchAt(unsafe.Pointer(l)) }

// Address implements part of [watch.Subject].
func (l *Lock) Address() uintptr { return uintptr(unsafe.Pointer(l)) }
