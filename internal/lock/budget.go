package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A fence interrupts every core, so the process has a budget of them. Each one
// uses up some time, and while more has been used than has passed, no gate opens
// and no bias is given that would need one.
const (
	fencePrice = 1100 * time.Microsecond
	maxCredit  = 100 * time.Millisecond
	maxDebt    = time.Second // enough for every gate to be shut
)

var paidUntil sys.Hint

func init() { ForgiveFences() }

// ForgiveFences fills the budget, for a test that has to reach many fences.
func ForgiveFences() { paidUntil.Set(int64(-maxCredit)) }

// Fence is [sys.Fence], and charges for it.
func Fence(t sys.Ticket) {
	if !sys.Fence(t) {
		return
	}
	until := time.Duration(paidUntil.Get()) + fencePrice
	if now := sys.Now(); now > 0 { // A bubble's clock can't tell how fast they come.
		until = min(max(until, now-maxCredit), now+maxDebt)
	}
	paidUntil.Set(int64(until))
}

func inDebt(now time.Duration) bool { return now > 0 && now < time.Duration(paidUntil.Get()) }

// canAffordFence reports whether a lock may come to need one.
func canAffordFence(now time.Duration) bool {
	return !sys.Tuned || now > 0 && !inDebt(now) && !settings.Env.NoBias && sys.WantFence() == sys.FenceReady
}

// samplers count a goroutine's passes through three paths, so that the dearer work
// of earning a cheaper mode is done on only a few. Goroutines share them by ID.
type samplers struct {
	entries, barriers, overlaps sys.Hint
	lastKey                     sys.Hint
	_                           [sys.CacheLine - 32]byte
}

const (
	samplerCount = 1024
	samplePeriod = 251 // a prime, so that each lock in a loop gets its share
)

var allSamplers [samplerCount]samplers

func samplersOf(id sys.ID) *samplers { return &allSamplers[id%samplerCount] }

// sample counts a pass, and reports whether it is the one in samplePeriod.
func sample(passes *sys.Hint) bool {
	n := passes.Get() + 1
	if n >= samplePeriod {
		n = 0
	}
	passes.Set(n)
	return n == 0
}

// SampleOverlap is sample for a reader that has met another.
func SampleOverlap(id sys.ID) bool { return sample(&samplersOf(id).overlaps) }

// LastKey is where id can note the hash of the key that it has just locked.
func LastKey(id sys.ID) *sys.Hint { return &samplersOf(id).lastKey }
