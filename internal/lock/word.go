// Package lock is the state machine behind every exclusive lock.
//
// A [Lock] is a mark word, which says who holds it, and a pointer to a record,
// which most locks never need.
//
//	| owner, 48 bits | holds, 11 bits | marked | used | entering | careful | biased |
//
//	state     word                      record
//	unlocked  no holds                  at rest: nil, the class's, or the lock's own
//	thin      owner and holds           at rest
//	inflated  as unlocked or thin       a queue's
//	biasable  biased                    at rest
//	biased    biased, and the favoured  a bias's, which has the holds
//
//	from      to        who, and how                                   where
//	unlocked  thin      an entrant, by compare-and-swap                thin.go
//	thin      unlocked  the holder, by a store                         thin.go
//	thin      inflated  whoever is about to sleep, under the latch     inflated.go
//	inflated  thin      whoever empties the queue, under the latch     inflated.go
//	thin      biased    the holder, after a streak, under the latch    biased.go
//	biasable  biased    the first entrant, under the latch             biased.go
//	biased    biased    an entrant, if the bias is idle and has lapsed biased.go
//	biased    thin      anyone, after a fence, under the latch         biased.go
//
// Three rules hold in every state.
//
// Only a release changes who holds a word. So a holder can use light stores, and all
// that others want of it goes in the record's signal, which every release reads
// after its store. gate.go says why one of the two sides sees the other.
//
// The record changes only under the latch, which is found by the lock's address.
// Nobody fences or sleeps while holding that.
//
// The next holder may reset or copy the lock while a release is still returning.
// So once a release has taken effect it only reads the lock, unless the record
// shows that someone else has yet to finish with it.
//
// Nobody is ever handed the lock: each entrant takes it for itself. fairness.go
// decides when newcomers may try.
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
	biased = 1 << iota
	// careful sends a hold's release down the slow path, where it is traced and is
	// atomic. On a free word it says that SetClass was the lock's last use.
	careful
	// entering marks a hold whose taker is about to store to the word again. Anyone
	// may release a mutex, but not until then.
	entering
	// used is the whole word of a Monitor that has been released.
	used
	// marked is on a hold that an observer is timing. See mark.go.
	marked
	oneHold

	ownerShift = 64 - sys.IDBits
	flagsMask  = oneHold - 1
	holdsMask  = 1<<ownerShift - oneHold

	// WordHolds is the most holds that a word counts. The rest are in a queue.
	WordHolds = holdsMask / oneHold
	// MaxHolds is the deepest re-entry.
	MaxHolds = 1 << 24
)

// HeldBy returns the word of a thin lock.
func HeldBy(id sys.ID, holds int) Word {
	return Word(id)<<ownerShift | Word(min(holds, WordHolds))*oneHold
}

// Owner returns the holder, the favoured one, or 0.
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

func (l *Lock) load() Word         { return Word(l.word.Load()) }
func (l *Lock) latch() *park.Latch { return park.LatchAt(unsafe.Pointer(l)) }

// Address implements part of [watch.Subject].
func (l *Lock) Address() uintptr { return uintptr(unsafe.Pointer(l)) }
