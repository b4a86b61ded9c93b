package waits

import (
	"cmp"

	"github.com/go-synchronized/synchronized/internal/diag/profile"
	"github.com/go-synchronized/synchronized/internal/standby"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// observer is the [watch.Observer]. Each method does next to nothing for a plain call under
// the default settings, and leaves the rest to a separate function, so that a sleeper's
// stack stays small.
type observer struct{}

func init() { watch.Waits = new(observer) }

//go:norace
func (*observer) Began(w *watch.Wait) {
	n, _ := w.Note.Get().(*note)
	if n == nil {
		n = newNote(w)
	}
	n.serial.Set(n.serial.Get() + 1)
	n.noticed.Set(0)
	c := w.Call.Peek()
	if c.Ctx != nil {
		n.readContext(w)
	}
	if id := c.ID.Principal(); id != n.byGoroutine.Value.id.Get() {
		n.list(id)
	}
}

// readContext copies what a sweep needs of w's context. It does so on the waiter's
// goroutine, because a context's methods are the user's code.
//
//go:norace
func (n *note) readContext(w *watch.Wait) {
	c := w.Call.Peek()
	if !c.Returning {
		deadline, _ := c.Ctx.Deadline()
		n.deadline.Set(deadline)
	}
	n.standby.Set(standby.Is(c.Ctx))
	if w.Since.Get() > 0 {
		n.bubble.Set(0)
	} else if !c.Returning || c.ID.IsOwner() {
		n.bubble.Set(sys.OwnBubble())
	}
}

func (*observer) Ended(w *watch.Wait) {
	n := noteOf(w)
	if n.timed.Get() {
		n.recordWait()
	}
	if !n.pooled.Get() {
		n.unlist()
	}
}

func (n *note) recordWait() {
	o := n.outcome.Get()
	n.timed.Set(false)
	n.outcome.Set(outcome{})
	if o.at > 0 {
		profile.Waited(o.lock, o.at, o.at-n.noticed.Get(), o.gaveUp)
	}
}

func (*observer) Queued(w *watch.Wait) {
	noteOf(w).place().join(w.Subject().Address())
	wantSweep()
	if profile.On() {
		startTiming(w)
	}
}

// startTiming adds w to the debts of its lock, for the profile.
func startTiming(w *watch.Wait) {
	now := w.Since.Get()
	if now == 0 {
		now = sys.Now()
	}
	if now < 0 {
		return // A bubble's clock is of no use.
	}
	n, l := noteOf(w), w.Subject()
	n.timed.Set(true)
	n.noticed.Set(now)
	var e openAccount
	e.open(l.Address())
	defer e.save()
	if e.waiting == 0 {
		e.lock = l.Describe()
	}
	e.accrue(now, 1)
	e.joined++
	e.observe(l, now, now)
}

func (*observer) Left(w *watch.Wait, got bool) {
	n := noteOf(w)
	if standing := n.place().standing.Load(); standing != inLine {
		if standing >= firstRest {
			setWanted(w.Subject().Address(), sys.Now())
		}
		stir() // It may have been on a cycle, whose other waits are now a stall.
	}
	n.place().standing.StoreLight(notInLine)
	if n.timed.Get() {
		stopTiming(w, got)
	}
	if !got {
		noteGivingUp(w)
	}
}

// stopTiming takes w out of the debts of its lock, and marks the next hold if that keeps
// anyone out.
func stopTiming(w *watch.Wait, got bool) {
	l, now := w.Subject(), sys.Now()
	var e openAccount
	e.open(l.Address())
	defer e.save()
	noteOf(w).outcome.Set(outcome{lock: e.lock, at: now, gaveUp: !got && !w.Doomed()})
	e.accrue(now, -1)
	switch {
	case now < 0:
	case !got || e.waiting > 0:
		e.observe(l, cmp.Or(e.wanted, now), now)
	case !e.shared:
		e.tenure = tenure{} // That hold is over, even if its mark was lost.
	}
}

func (*observer) Blocked(l watch.Subject, outside bool) {
	if profile.On() {
		timeSleep(l)
	}
	if !outside && sys.InBubble() {
		examineHolder(l)
	}
}

// timeSleep marks a hold that began while the sleeper was awake.
func timeSleep(l watch.Subject) {
	if now := sys.Now(); now > 0 {
		timeHold(l, 0, now)
	}
}

func (*observer) Released(lock uintptr) {
	now := sys.Now()
	var e openAccount
	e.open(lock)
	long := e.since == 0 || e.long()
	e.tenure = tenure{}
	bill := e.takeBill(now)
	e.save()
	bill.pay()
	// Those who still wait are now behind another hold.
	if long {
		stir()
	} else {
		wantSweep()
	}
}
