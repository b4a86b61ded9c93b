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
// An overdue successor is most likely next in line for the processor of the goroutine that woke
// it. So only that one need sleep, and the others spin until the queue opens. If all slept, their
// cores would stand idle once in every millisecond, for as long as it takes to wake them. The writers of a
// read-write lock on many processors do all sleep, since one that spins behind others slows the readers too.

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

// MayPass reports whether a reader may overtake the writers that are queued for l, while no
// writer is at work. The first of them is awake, and will stop readers itself as soon as it
// runs, so readers overtake it until it is overdue. If they waited whenever the queue was
// closed, each writer in it would put every reader to sleep.
func (l *Lock) MayPass() bool {
	l.heedSignal(sys.Self())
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
	opening  = 20 * time.Microsecond  // how long others wait for the waker to sleep and the overdue one to run
)

// Patience decides when the first waiter in a queue has been overtaken for too long. Every
// method but CountBarge and opensWithin needs the queue's latch.
type Patience struct {
	barges          sys.Hint                // calls of CountBarge for this waiter, up to checkEvery
	firstCheck      sys.Hint                // when CheckOverdue was first called for this waiter
	waker, closedAt sys.Hint                // the goroutine that woke this waiter; when it became overdue
	lastTurn        sys.Cell[time.Duration] // when the last waiter was served, or this one was defeated
	checks, defeats sys.Cell[int]           // calls of CheckOverdue and NoteDefeat for this waiter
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
func (p *Patience) CheckOverdue() { p.checkOverdue(maxWait) }

func (p *Patience) checkOverdue(limit time.Duration) {
	now := sys.Now()
	if p.checks.Get() == 0 {
		p.firstCheck.Set(int64(now))
	}
	p.checks.Set(p.checks.Get() + 1)
	if waited := now - time.Duration(p.firstCheck.Get()); waited >= limit || waited == 0 && p.checks.Get() > maxChecks {
		if !p.overdue.Get() {
			p.closedAt.Set(int64(now))
		}
		p.lastTurn.Set(now)
		p.starving.Set(true)
		p.overdue.Set(true)
	}
}

// expect begins afresh for a roused waiter that waker is about to wake. The waker's own release
// overtakes nobody, and it mostly makes one more before it waits, so those two aren't counted.
// The assembly steps over them itself, which makes the turns of two goroutines a twentieth faster.
func (p *Patience) expect(waker sys.ID) {
	p.barges.Set(-2)
	p.firstCheck.Set(0)
	p.checks.Set(0)
	p.waker.Set(int64(waker))
}

// opensWithin returns how long the goroutine id should spin for an overdue waiter's turn to be over.
func (p *Patience) opensWithin(id sys.ID) time.Duration {
	if p.waker.Get() == int64(id) {
		return 0
	}
	return opening - sys.Since(time.Duration(p.closedAt.Get())).Abs()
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
	p.overdue.Set(false)
	p.barges.Set(0)
	p.firstCheck.Set(0)
	p.checks.Set(0)
	p.defeats.Set(0)
}
