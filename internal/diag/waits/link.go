package waits

import (
	"cmp"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Link is a copy of one wait, made under its latch. It is an edge of the wait graph while
// the wait is blocked.
type Link struct {
	Goroutine sys.ID
	ID        sys.ID            // on whose behalf it waits
	Holder    sys.ID            // in a cycle, the one of the lock's holders that leads to the next link
	Lock      watch.Description // set only if the copy was asked to describe the lock

	wait     *watch.Wait
	note     *note
	serial   uint64
	subject  watch.Subject
	done     <-chan struct{}
	bubble   sys.Bubble
	deadline time.Time
	since    time.Duration

	queued     bool // it is in a line, and no longer waits for a condition
	doomed     bool // it has been chosen to fail
	standby    bool // its context says that a long wait is intended
	plain      bool // it has no context
	strict     bool // only the lock's holder can release that lock, so the edge is certain
	returning  bool // it comes back from a condition, and so can't fail
	onCond     bool // that condition is a Cond
	forReaders bool // it is a writer with only readers left to wait for
}

// linkOf copies w, and reports false if w is nil or is not waiting on one of our locks.
// describe asks for Link.Lock to be set.
func linkOf(w *watch.Wait, describe bool) (l Link, ok bool) {
	if w == nil {
		return l, false
	}
	latch := w.Latch()
	if latch == nil {
		return l, false
	}
	defer latch.Unlock()
	if w.Subject() == nil {
		return l, false // It is listed from an earlier use, and now waits on a Cond.
	}
	return copyWait(w, describe), true
}

// copyWait is linkOf for a caller that holds w's latch.
func copyWait(w *watch.Wait, describe bool) Link {
	c, n := w.Call.Get(), noteOf(w)
	l := Link{
		Goroutine: n.byGoroutine.Value.id.Get(), ID: c.ID,
		wait: w, note: n, serial: n.serial.Get(), subject: c.Subject, done: w.Done.Get(),
		since: cmp.Or(w.Since.Get(), n.noticed.Get()), queued: w.Queued.Get(), doomed: w.Doomed(),
		plain: c.Ctx == nil, strict: c.Strict, returning: c.Returning, onCond: c.OnCond, forReaders: c.ForReaders,
	}
	if l.since == 0 && n.place().standing.Load() != notInLine {
		l.since = time.Duration(n.place().seen.Load())
	}
	if !l.plain {
		l.bubble, l.standby = n.bubble.Get(), n.standby.Get()
	}
	if l.canFail() {
		l.deadline = n.deadline.Get()
	}
	if describe {
		l.Lock = c.Subject.Describe()
	}
	return l
}

// canFail reports whether l's call has a way to return an error. No other call can be a
// victim, since a panic would leave the sections around it half done.
func (l *Link) canFail() bool { return !l.plain && !l.returning }

// cancelled reports whether l's context is known to have ended.
func (l *Link) cancelled() bool { return l.done != nil && l.bubble.Reachable() && sys.Closed(l.done) }

// blocked reports whether l is in line for its lock, and will stay there until it gets that
// lock.
func (l *Link) blocked() bool { return l.queued && !l.doomed && (l.returning || !l.cancelled()) }

// current reports whether l's call is still blocked. If it is, current also sets l.Lock.
func (l *Link) current() bool {
	now, ok := linkOf(l.wait, true)
	ok = ok && now.serial == l.serial && now.blocked()
	if ok {
		l.Lock = now.Lock
	}
	return ok
}

// ifWaiting calls f under l's latch, unless l's call has stopped waiting.
func (l *Link) ifWaiting(f func(wake func())) {
	latch := l.wait.Latch()
	if latch != nil {
		if l.note.serial.Get() == l.serial {
			f(func() { latch.Wake(&l.wait.Waiter) })
		}
		latch.Unlock()
	}
}

// inBubble reports whether l is known to be in a testing/synctest bubble.
func (l *Link) inBubble() bool { return l.since < 0 }

// canStall reports whether a long wait by l is worth a report.
func (l *Link) canStall() bool { return !l.inBubble() && !l.standby }

// waited returns how long l has waited. It returns 0 if nobody read the clock when the wait
// began, or if the waiter or the caller is in a bubble.
func (l *Link) waited() time.Duration { return age(l.since) }

func age(since time.Duration) time.Duration {
	if since <= 0 {
		return 0
	}
	return max(sys.Now()-since, 0)
}

// name names l's lock. That reads any key, so the caller must have called
// [watch.Subscribe].
func (l *Link) name() names.LockName { return names.Of(l.Lock) }
