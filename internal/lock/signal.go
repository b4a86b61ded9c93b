package lock

import "github.com/go-synchronized/synchronized/internal/sys"

// The bits of a signal.
const (
	// wake says that a release must serve the queue. It may be set needlessly, but is never
	// wrongly clear. Whoever raises it during another's hold must go on to call catchRelease, or
	// lower it again before giving up the latch.
	wake = 1 << iota
	// passing says that the successor is awake, so a release must count that it was
	// overtaken.
	passing
	// closed says that newcomers must queue. One that read the signal earlier may still get
	// in.
	closed
	// overdue says that the successor has been awake for too long without getting the lock.
	overdue
	// The remaining bits come from the lock's class. classed says that a user made the
	// class, and so lets a mutex earn a bias.
	classed
	// unbiasable says that the policy is BiasOff, which makes every hold careful.
	unbiasable
	// fair says that the class grants the lock in order of arrival.
	fair

	classBits = classed | unbiasable | fair
)

// signal returns the signal of l's record, or 0.
func (l *Lock) signal() uint64 {
	if r := l.record.Load(); r != nil {
		return r.signal.Load()
	}
	return 0
}

// heedSignal reads the signal and does what it asks. The caller, id, has just released the
// lock, or is a reader that is overtaking the queue.
func (l *Lock) heedSignal(id sys.ID) {
	if r := l.record.Load(); r != nil {
		if s := r.signal.Load(); s&wake != 0 || s&passing != 0 && r.queue.Get().patience.CountBarge(id) {
			l.serveQueue()
		}
	}
}
