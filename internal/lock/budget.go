package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A fence interrupts every core, so the process has a budget that limits their rate. Each
// fence moves paidUntil on by fencePrice. While paidUntil is in the future, the budget is
// in debt: no gate opens, and no bias gets a limit, since either would call for another
// fence.
const (
	fencePrice = 1100 * time.Microsecond
	maxCredit  = 100 * time.Millisecond
	maxDebt    = time.Second // enough for every gate to be shut
)

// fenceTakes is about how long the caller of a fence waits for it.
const fenceTakes = 2 * time.Microsecond

var paidUntil sys.Hint

func init() { ForgiveFences() }

// ForgiveFences fills the budget, for a test that has to reach many fences.
func ForgiveFences() { paidUntil.Set(int64(-maxCredit)) }

// Fence calls [sys.Fence], and charges the budget if that had to make a fence.
func Fence(t sys.Ticket) {
	if !sys.Fence(t) {
		return
	}
	until := time.Duration(paidUntil.Get()) + fencePrice
	if now := sys.Now(); now > 0 { // A testing/synctest bubble's clock can't tell how fast fences come.
		until = min(max(until, now-maxCredit), now+maxDebt)
	}
	paidUntil.Set(int64(until))
}

func inDebt(now time.Duration) bool { return now > 0 && now < time.Duration(paidUntil.Get()) }

// canAffordFence reports whether a lock may enter a mode that takes a fence to leave: an
// open gate, or a bias with a limit.
func canAffordFence(now time.Duration) bool {
	return !sys.Tuned || now > 0 && !inDebt(now) && !settings.Env.NoBias && sys.WantFence() == sys.FenceReady
}
