package lock

import (
	"math/rand/v2"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// Newcomers may overtake the queue, or barge, since a goroutine that is running gets more
// done than one that has to be woken. The queue is closed to them:
//
//	for a Fair class  whenever anyone is in it
//	for any other     from when its successor runs out of patience, until that
//	                  one has the lock, and after that for as long as holds are slow
//
// A successor can run out of patience in two ways. It may wake to find the lock taken,
// after it has waited too long. Or releases may keep finding it awake but not yet running,
// which makes it overdue. The second way saves a successor that can't get a processor
// because the newcomer has it.
//
// Each turn through a closed queue costs a wake-up. That is nothing beside a slow hold, so
// then the queue stays closed and its waiters go in order. Beside a quick hold it is nearly
// all of the time, and since every newcomer would sleep too, the queue would never get
// shorter.
//
// Nor does it get shorter if its waiters lack only processors: each closing puts as many
// goroutines to sleep as it lets run, and leaves cores idle meanwhile. So a queue whose
// successors keep becoming overdue is flushed. Each release wakes the next waiter and yields to it,
// as a starving sync.Mutex does, until all have had the lock or one finds it taken. Those
// goroutines then wait for processors outside their lock calls, where they hold nobody up.

// barringBits returns the bits of the signal that keep newcomers out, for a queue that has
// entrants.
func (q *queue) barringBits(signal uint64) uint64 {
	switch {
	case q.patience.overdue.Get():
		return closed | overdue
	case signal&fair != 0 || q.patience.Starving():
		return closed
	}
	return 0
}

// flushing reports whether a release that wakes the successor should yield to it. It need not
// while the queue is closed, since the releaser will sleep if it comes back.
func (q *queue) flushing() bool { return q.patience.toFlush.Get() > 0 && q.signal.Load()&closed == 0 }

// MayPass reports whether a reader may overtake the writers that are queued for l, while no
// writer is at work. The first of them is awake, and will stop readers itself as soon as it
// runs, so readers overtake it until it is overdue. If they waited whenever the queue was
// closed, each writer in it would put every reader to sleep.
func (l *Lock) MayPass() bool {
	l.heedSignal(sys.Self(), false)
	return l.signal()&overdue == 0
}

// MakeWay yields the processor if the successor is awake, and so may be waiting for one. A
// read-write lock calls it before it spins, because every read takes a slow path for as long
// as a writer is queued.
func (l *Lock) MakeWay() {
	if l.signal()&(closed|passing) == passing && sys.CanSpin() {
		sys.Yield()
	}
}

// maxDefeats and maxChecks end a waiter's patience when the clock stands still, as it does
// in a testing/synctest bubble.
const (
	maxDefeats = 16
	maxChecks  = 128
	checkEvery = 32 // barges
)

const (
	maxWait  = time.Millisecond       // how long a waiter's patience lasts
	slowHold = 100 * time.Microsecond // a hold beside which a wake-up costs little
)

// A queue is flushed once for each flushEvery successors that were overdue, so a goroutine that
// gets past one busy holder keeps its processor. A queue of more than maxFlush would take so
// long that the cores do better to go on with the goroutines that they have.
const flushEvery, maxFlush = 4, 1024

// Patience decides when the first waiter in a queue has been overtaken for too long. Every
// method but CountBarge needs the queue's latch.
type Patience struct {
	barges          sys.Hint                // calls of CountBarge for this waiter, up to checkEvery
	firstCheck      sys.Hint                // when CheckOverdue was first called for this waiter
	lastTurn        sys.Cell[time.Duration] // when the last waiter was served, or this one was defeated
	checks, defeats sys.Cell[int]           // calls of CheckOverdue and NoteDefeat for this waiter
	overdues        sys.Cell[int]           // waiters that have been overdue since the queue was empty
	toFlush         sys.Cell[int]           // waiters that the flush has yet to serve
	starving        sys.Cell[bool]          // patience has run out, in either way, so the queue is closed
	overdue         sys.Cell[bool]          // it ran out in the second way, which keeps readers out too
}

// untilCheck has the counts of CountBarge. Goroutines share them by ID.
var untilCheck [128]struct {
	sys.Hint
	_ [sys.CacheLine - 8]byte
}

// Starving reports whether newcomers must queue.
func (p *Patience) Starving() bool { return p.starving.Get() }

// CountBarge records that the newcomer id took the lock ahead of the woken waiter. Reading the
// clock costs more than a lock, so it reports true only now and then, when the caller
// should call CheckOverdue. It does so often at first, in case each hold is long. After
// that each newcomer counts for itself, so that cores don't fight over a count. It counts down
// from a random number, so that no pattern of goroutines or of locks escapes the checks.
func (p *Patience) CountBarge(id sys.ID) bool {
	if n := p.barges.Get() + 1; n <= checkEvery {
		p.barges.Set(n)
		return n > 0 && n&(n-1) == 0
	}
	left := &untilCheck[id%sys.ID(len(untilCheck))]
	if left.Get() > 0 && !sys.Repeatable.Get() {
		left.Set(left.Get() - 1)
		return false
	}
	left.Set(rand.Int64N(2 * checkEvery))
	// A busy lock is spared its latch while the clock shows that no check can succeed.
	waited := sys.Since(time.Duration(p.firstCheck.Get()))
	return waited <= 0 || waited >= maxWait
}

// CheckOverdue makes the woken waiter overdue if it has been overtaken for maxWait since
// the first check.
func (p *Patience) CheckOverdue() {
	now := sys.Now()
	if p.checks.Get() == 0 {
		p.firstCheck.Set(int64(now))
	}
	p.checks.Set(p.checks.Get() + 1)
	if waited := now - time.Duration(p.firstCheck.Get()); waited >= maxWait || waited == 0 && p.checks.Get() > maxChecks {
		p.lastTurn.Set(now)
		p.starving.Set(true)
		p.overdue.Set(true)
	}
}

// NoteDefeat records that the waiter has woken and found the lock taken. since is when the
// wait began, or 0 if nobody read the clock then. NoteDefeat returns since, with the
// present time in place of 0.
func (p *Patience) NoteDefeat(since time.Duration) time.Duration {
	now := sys.Now()
	if since == 0 {
		since = now
	}
	p.lastTurn.Set(now)
	p.defeats.Set(p.defeats.Get() + 1)
	p.toFlush.Set(0)
	if now-since >= maxWait || p.defeats.Get() > maxDefeats {
		p.starving.Set(true)
	}
	return since
}

// Restart begins afresh for the next waiter, once the first has left the queue. since is
// when that one's wait began, and others is how many waiters remain. A closed queue stays
// closed only if that wait was long and the last turn was slow.
func (p *Patience) Restart(since time.Duration, others int) {
	if p.Starving() {
		now := sys.Now()
		p.starving.Set(others > 0 && since != 0 && now-since >= maxWait && now-p.lastTurn.Get() >= slowHold)
		p.lastTurn.Set(now)
	}
	p.toFlush.Set(max(min(p.toFlush.Get()-1, others), 0))
	if others == 0 {
		p.overdues.Set(0)
	} else if p.overdue.Get() {
		p.overdues.Set(p.overdues.Get() + 1)
		if p.overdues.Get()%flushEvery == 0 && others <= maxFlush {
			p.toFlush.Set(others)
		}
	}
	p.overdue.Set(false)
	p.barges.Set(0)
	p.firstCheck.Set(0)
	p.checks.Set(0)
	p.defeats.Set(0)
}
