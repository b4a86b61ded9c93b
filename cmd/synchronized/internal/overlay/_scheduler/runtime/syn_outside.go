package runtime

// This file deals with what is outside the program. Sockets and pipes are real, and are polled
// at fixed steps, so they replay when both ends are in the process. Any other event from
// outside is an escape: the run goes on, but it may not replay, and the log says why.

import "github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"

// The causes of an escape. The first three are answerers: parties outside the process, which
// may answer the program at any later time, and which live by the real clock.
const (
	synByChild = iota
	synBySignal
	synByPeer
	synByLateInput
	synByRuntime
	synByBusy
	synByCall
	synByTimeout
)

var synEscapeNames = [...]string{
	synByChild:     "it starts a child process",
	synBySignal:    "it sends or gets a signal",
	synByPeer:      "it connects to a socket of another process",
	synByLateInput: "input came on a socket or a pipe at a moment that the kernel chose",
	synByRuntime:   "a finalizer, a cleanup, a signal or the execution tracer woke a goroutine",
	synByBusy:      "a goroutine ran for seconds with no operation at which to switch",
	synByCall:      "a goroutine stayed for seconds in a system call or in C",
	synByTimeout:   "it was ended by the real clock",
}

// synServants are the functions whose goroutines serve the runtime, and so run without the token.
// The receiver of signals sits in the kernel. The tracer's reader is woken by Go's scheduler
// itself, and a holder that stops the trace waits for it without giving the token up.
const synServants = "os/signal.loop runtime/trace."

var synOutside struct {
	logged     uint16 // has a bit for each cause of an escape that the log has for this test
	answerers  uint16 // has a bit for each kind of answerer that the program has turned to
	children   int    // how many child processes have not been waited for
	hasServant bool   // a goroutine of synServants has started, and may wake others
	strays     bool   // there may be a stray: a goroutine that runs on, having lost the token

	// These are from before the first test. They hold for every test, since TestMain may start a server.
	mainAnswerers uint16
	mainChildren  int

	grace  int64  // the real time for which the program's last write may still be on its way
	polled uint64 // the test's step at which the sockets were last polled

	// synSched.progress has had the value seenProgress since the real time seenAt.
	seenProgress uint64
	seenAt       int64
}

const (
	synPollGap       = 64   // steps between two polls of the sockets
	synGrace         = 60e6 // Linux may put off an acknowledgement for 40 ms
	synPatience      = 3e9  // the real time for which the holder may go without a step
	synShortPatience = 20e6 // replaces synPatience in a run that has escaped already
)

// synEscape notes an escape, and logs the first of each cause in a test.
func synEscape(cause uint8) {
	o := &synOutside
	if !synSched.on {
		return
	}
	if cause <= synByPeer {
		o.answerers |= 1 << cause
	}
	if o.logged&(1<<cause) == 0 {
		o.logged |= 1 << cause
		synOpenRecord(wire.Escape)
		synString(synEscapeNames[cause])
		synCloseRecord()
	}
}

// synForking is called when the program starts a child process.
func synForking() {
	synEscape(synByChild)
	synOutside.children += int(synBit(synSched.on))
}

// SynchronizedWaited is called when the program has waited for a child process.
func SynchronizedWaited() { synOutside.children = max(synOutside.children-1, 0) }

// synRenewGrace is called when the program uses a socket or a pipe.
func synRenewGrace() { synOutside.grace = synGrace }

// SynchronizedSignalling is called when the program sends a signal.
func SynchronizedSignalling() { synEscape(synBySignal) }

// SynchronizedPeer is called when the program connects to a socket that is not its own.
func SynchronizedPeer() { synEscape(synByPeer) }

// synBeginTestOutside forgets the children and signals of earlier tests, so that this one has
// virtual time again. A peer is not forgotten, since tests share pools of connections.
func synBeginTestOutside() {
	o := &synOutside
	if synTests.last.Load() == 1 && synSched.test == 1 {
		o.mainAnswerers, o.mainChildren = o.answerers, o.children
	}
	o.answerers, o.logged, o.polled = o.mainAnswerers|o.answerers&(1<<synByPeer), 0, 0
	o.children = min(o.children, o.mainChildren)
}

func synPollDue() bool { return synSched.steps-synOutside.polled >= synPollGap && netpollAnyWaiters() }

// synPoll wakes the goroutines whose sockets are ready, and waits for one for up to wait, in real time.
func synPoll(wait int64) {
	synOutside.polled = synSched.steps
	list, delta := netpoll(wait)
	netpollAdjustWaiters(delta)
	for !list.empty() {
		ready(list.pop(), 0, false)
	}
}

// synNoteProgress keeps the real time of the last step, roughly, for synOverdue.
func synNoteProgress() {
	if o := &synOutside; o.seenProgress != synSched.progress {
		o.seenProgress, o.seenAt = synSched.progress, nanotime()
	}
}

// synOverdue reports whether the holder has spun, or sat in a system call, for so long that
// it must lose the token. It may be waiting for another goroutine by a means that has no point.
func synOverdue(holder *g) bool {
	o, status := &synOutside, readgstatus(holder)&^_Gscan
	patience := int64(synPatience)
	if o.answerers != 0 && status == _Gsyscall || o.strays {
		patience = synShortPatience
	}
	// With nobody else to give the token to, a long computation may keep it, and so still replays.
	alone := synReady.n == 0 && synTime.timers.wakeTime() == 0 && !netpollAnyWaiters() && !o.strays
	return nanotime()-o.seenAt >= patience && status != _Gwaiting && (!alone || synEnding.timedOut.Load())
}

// synMakeStray lets an overdue holder run on without the token, until its next point or preemption.
func synMakeStray(holder *g) {
	o := &synOutside
	switch {
	case o.answerers != 0 || o.strays: // The log has the first cause already.
	case readgstatus(holder)&^_Gscan == _Gsyscall:
		synEscape(synByCall)
	default:
		synEscape(synByBusy)
	}
	o.strays = true
	synTime.now += synShortPatience // The stray may be waiting for a goroutine that sleeps.
}

// synCollectStrays moves strays to the heap. One that is preempted, or that returns from its system
// call, goes to Go's global run queue, which synHoldBack doesn't guard.
func synCollectStrays() {
	if !synOutside.strays {
		return
	}
	lock(&sched.lock)
	for range sched.runq.size {
		gp := sched.runq.pop()
		if gp.syn.schedule.on && gp != synSched.holder.ptr() {
			synDemote(gp)
			synReady.push(gp)
		} else {
			sched.runq.pushBack(gp)
		}
	}
	unlock(&sched.lock)
}

// synIdle lets time pass when no goroutine can run. The clock jumps to the next timer, unless
// something that lives by the real clock may be about to wake a goroutine.
func synIdle() {
	o := &synOutside
	next, sockets := synTime.timers.wakeTime(), netpollAnyWaiters()
	if sockets {
		synPoll(0)
		if synReady.n > 0 {
			return
		}
	}
	if o.strays {
		o.strays = synAnyOther(func(gp *g) bool { return gp.syn.schedule.on && !synIsBlocked(gp) })
	}
	if synEnding.drainer != 0 && (next == 0 || next > synEnding.drainTime) {
		synEndDrain()
		return
	}
	listening := sockets || o.hasServant
	realPace := o.strays || o.children > 0 || o.answerers != 0 && listening
	switch jump := next - synTime.now; {
	case realPace:
		synPoll(1e6)
		next = synTime.now + 1e6
	case next == 0:
		synStuck(listening)
	case sockets && jump >= 1e6 && o.grace > 0:
		// The longer the jump, the longer the kernel gets to deliver something first.
		wait := max(min(jump/10, o.grace), 1e6)
		o.grace -= wait
		synPoll(wait)
	}
	switch {
	case !sched.runq.empty() || synSched.frozen: // The runtime has work of its own.
	case synReady.n > 0 && !realPace:
		synEscape(synByLateInput)
	case synReady.n == 0 && next != 0:
		synJump(next)
	}
}
