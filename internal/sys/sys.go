// Package sys is the engine's only contact with the machine and the runtime:
// shared memory, fences, parking, the clock and goroutine identity.
//
// Two things rest on nothing bypassing it. The explore build tag swaps it for
// a version that enumerates schedules. And under the race detector it hides
// every operation, so that the detector sees only the edges that [RaceAcquire]
// and [RaceRelease] declare, and none through a shared stripe, pool or queue.
package sys

// CacheLine is the padding that keeps two hot words from sharing a line.
const CacheLine = 64

// A ParkKind says how a goroutine sleeps. That matters to testing/synctest, whose clock
// advances only while every goroutine in the bubble is durably blocked.
type ParkKind uint8

const (
	// NonDurable sleeps as sync.Mutex does: anyone may end the sleep, and a
	// bubble's clock stands still for it.
	NonDurable ParkKind = iota
	// Durable sleeps as sync.Cond does: a bubble's clock advances, and the
	// sleep must be ended from the same bubble.
	Durable
	// Cancellable is Durable, and can also be ended by closing a channel.
	Cancellable
)

// An Aside says how many callers of [Spin] may stand aside at once from a lock that another
// core uses flat out.
type Aside uint8

const (
	// OneAside has Spin fail for any further caller, which should sleep.
	OneAside Aside = iota
	// AllAside is for callers whose sleep would hold others up.
	AllAside
	// NoneAside is for a caller that already keeps others out, so that nobody can retake the lock.
	NoneAside
)

// Mix spreads an address over 64 bits, the high ones best. No two inputs give
// the same result.
func Mix(addr uintptr) uint64 { return uint64(addr) * Golden }

// Golden is the multiplier of [Mix]: 2^64 divided by the golden ratio.
const Golden = 0x9e3779b97f4a7c15

// A Bubble names a testing/synctest bubble. Zero is the outside.
type Bubble uint64

// unknownBubble is any bubble whose number can't be read.
const unknownBubble = ^Bubble(0)

// Reachable reports whether the caller may touch a channel that was made in b.
// The runtime ends the process if one from another bubble does.
func (b Bubble) Reachable() bool { return b == 0 || b != unknownBubble && b == OwnBubble() }

// Repeatable says that who runs next must not depend on what earlier calls have left in a hint,
// since a seeded test has to take the same steps without the tests before it. It is set as the
// program starts.
var Repeatable Flag
