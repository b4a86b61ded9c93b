package waits

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/profile"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// An account times the holds of a lock for as long as they keep others out. Stalls
// and the profile both come from it.
//
// A release tells it only if a waiter is asleep or has given up. Others go unseen
// while the first waiter is awake, but that soon has the lock or sleeps again, and
// either counts as a change of hands. So a long hold is timed from its first waiter
// to its end, and the short ones between are a sample.
//
// Read holds are timed as one, until the last ends, though readers can change while
// no writer waits. So they are a stall only if one writer has waited the stall time,
// or if writers have kept giving up for that long and, where the lock knows its
// readers, one of those has been there throughout.
type account struct {
	lock sys.Cell[watch.Lock]
	site sys.Cell[uint64] // the hash of the trace at which it was opened

	// The lock's latch guards these.
	waiting sys.Cell[int]
	at      sys.Cell[time.Duration] // when debt was last brought up to date
	debt    sys.Cell[time.Duration] // time waited that no bill has had
	joined  sys.Cell[int]           // likewise, the waits that have begun
	billed  sys.Cell[time.Duration] // when the last bill was made
	ended   sys.Cell[watch.Totals]  // waits that have yet to be passed on as recent
	passed  sys.Cell[time.Duration] // when they last were
	quit    sys.Cell[time.Duration] // when a writer last gave up on readers
	missed  sys.Cell[time.Duration] // the since of the last hold that had a miss
	watched sys.Cell[bool]          // it keeps the watchdog running
	// under is the settings that its last waiter came under.
	under sys.Cell[*sys.Cell[settings.Diagnostics]]
	// byReaders says that read holds are in the way, and not the lock's turnstile.
	byReaders sys.Flag

	// Anyone may read these.
	since  sys.Uint64 // when the hold first kept someone out; it tells holds apart
	gaveUp sys.Uint64 // on that hold

	// witnesses are the readers that every writer which gave up on that hold has met.
	witnesses sys.Pointer[sys.Cell[witnesses]]

	// Sweeps write these.
	blamed sys.Uint64 // the since of the last hold that a report has named
	cause  sys.Cell[uint64]
}

// billEvery spaces out the bills of a busy lock. The release that ends such a period
// pays for all of it, so each section's share comes out right on average.
const billEvery = 100 * time.Microsecond

// passEvery does the same for its recent waits, which go in batches.
const passEvery = time.Millisecond

func accountOf(w *watch.Wait) *account {
	if sys.Exploring {
		return nil
	}
	a, _ := w.Account.Get().(*account)
	return a
}

func (*observer) Queued(w *watch.Wait) watch.Account {
	c := w.Call.Get()
	if w.Since.Get() == 0 {
		w.Since.Set(sys.Now())
	}
	now := w.Since.Get()
	if now < 0 || c.Subject == nil {
		return nil // A bubble's clock is of no use.
	}
	a, _ := c.Subject.Account().(*account)
	if a == nil {
		a = new(account)
		a.lock.Set(c.Subject.Describe())
		a.site.Set(stack.Here().Hash())
	}
	// Under other settings, releases may have gone untold and the watchdog may have stopped.
	under := configured.Load()
	renewed := a.under.Get() != under
	if renewed {
		a.under.Set(under)
		a.changeHands(now)
	}
	if c.ForReaders && (!a.byReaders.Get() || now-a.quit.Get() > stallAfter() && a.heldSince() != a.reported()) {
		a.byReaders.Set(true)
		a.changeHands(now)
	}
	a.accrue(now, 1)
	a.joined.Set(a.joined.Get() + 1)
	if (!a.watched.Get() || renewed) && reportsStalls() && !sys.InBubble() {
		from := a.heldSince()
		if from == a.reported() {
			from = now
		}
		watchdog.ask(&a.watched, later(from, stallAfter()))
	}
	return a
}

// accrue brings the debt up to now, and then changes the number of waiters.
func (a *account) accrue(now time.Duration, change int) {
	if passed := now - a.at.Get(); passed > 0 {
		a.debt.Set(a.debt.Get() + passed*time.Duration(a.waiting.Get()))
		a.at.Set(now)
	}
	a.waiting.Set(a.waiting.Get() + change)
}

// changeHands starts the time of a new hold. On a bubble's clock it can't be told
// when, and the hold goes untimed.
func (a *account) changeHands(now time.Duration) {
	a.since.StoreLight(uint64(max(now, 0)))
	a.gaveUp.StoreLight(0)
}

func (a *account) heldSince() time.Duration { return time.Duration(a.since.Load()) }
func (a *account) reported() time.Duration  { return time.Duration(a.blamed.Load()) }

func (a *account) blame(since time.Duration, cause uint64) {
	a.cause.Set(cause)
	a.blamed.Store(uint64(since))
}

// age returns how long an exclusive hold has kept others out, or 0. a may be nil.
func (a *account) age() time.Duration {
	if a == nil || a.byReaders.Get() {
		return 0
	}
	return age(a.heldSince())
}

// sleeping comes with no latch. A waiter that sleeps again has woken to another hold.
func (a *account) sleeping(w *watch.Wait) {
	if n := noteOf(w); !n.slept.Get() {
		n.slept.Set(true)
	} else if latch := w.Latch(); latch != nil {
		if !a.byReaders.Get() {
			a.changeHands(sys.Now())
		}
		latch.Unlock()
	}
}

// An outcome is how a timed wait ended.
type outcome struct {
	at        time.Duration
	onReaders bool          // it is a writer that gave up on them
	passes    bool          // it is to pass on the note's batch
	missed    time.Duration // the since of an overdue hold that it gave up on, or 0
}

// Left implements [watch.Account].
func (a *account) Left(w *watch.Wait, got bool) {
	n, o, gaveUp := noteOf(w), outcome{at: sys.Now()}, !got && !w.Doomed()
	a.accrue(o.at, -1)
	switch since := a.heldSince(); {
	case got && (!a.byReaders.Get() || w.Call.Get().ForReaders):
		a.changeHands(o.at)
	case gaveUp:
		a.gaveUp.Add(1)
		if a.byReaders.Get() {
			if o.onReaders = w.Call.Get().ForReaders; !o.onReaders {
				break
			}
			a.quit.Set(o.at)
		}
		if since != a.reported() && since != a.missed.Get() && o.at >= later(since, stallAfter()) && reportsStalls() {
			o.missed = since
			a.missed.Set(since)
		}
	}
	if profile.On() {
		a.count(o.at-w.Since.Get(), gaveUp)
		if o.passes = a.waiting.Get() == 0 || o.at-a.passed.Get() >= passEvery; o.passes {
			n.batch.Set(a.ended.Get())
			a.ended.Set(watch.Totals{})
			a.passed.Set(o.at)
		}
	}
	n.outcome.Set(o)
	if a.waiting.Get() == 0 && a.watched.Get() {
		a.watched.Set(false)
		watchdog.release()
	}
}

//go:norace
func (a *account) count(waited time.Duration, gaveUp bool) {
	t := a.ended.Peek()
	t.Times[watch.Bucket(waited)]++
	if t.Waited += max(waited, 0); gaveUp {
		t.GaveUp++
	}
}

// Released implements [watch.Account].
func (a *account) Released(by watch.Release) (bill watch.Bill) {
	if a.byReaders.Get() != (by == watch.ByReaders) {
		return bill
	}
	now := sys.Now()
	a.changeHands(now)
	if a.accrue(now, 0); now-a.billed.Get() < billEvery && a.billed.Get() != 0 || a.debt.Get() == 0 {
		return bill
	}
	if profile.On() {
		bill = watch.Bill{Lock: &a.lock, Waits: a.joined.Get(), Waited: a.debt.Get()}
	}
	a.billed.Set(now)
	a.joined.Set(0)
	a.debt.Set(0)
	return bill
}

// Drained implements [watch.Account].
func (a *account) Drained() {
	a.byReaders.Set(false)
	a.changeHands(sys.Now())
}

func (*observer) Pay(b watch.Bill) { profile.Delayed(b.Lock.Get(), b.Waits, b.Waited) }

// finish comes on w's goroutine, with no latch.
func (a *account) finish(w *watch.Wait) {
	n := noteOf(w)
	o := n.outcome.Get()
	n.slept.Set(false)
	w.Account.Set(nil)
	if o.passes {
		profile.Waited(a.lock.Get(), o.at, n.batch.Peek())
	}
	if o.onReaders && !a.sameReaders(w, o.at) {
		return
	}
	if o.missed != 0 {
		a.tellMiss(w, o)
	}
}
