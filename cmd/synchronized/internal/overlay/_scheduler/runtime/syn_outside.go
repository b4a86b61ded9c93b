package runtime

// Sockets are real, and are polled at fixed steps. What else comes from outside the program
// is an escape: the run goes on, but it may not replay, and the log says why.

import "github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"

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
	synByRuntime:   "a finalizer, a cleanup or a signal woke a goroutine",
	synByBusy:      "a goroutine ran for seconds with no operation at which to switch",
	synByCall:      "a goroutine stayed for seconds in a system call or in C",
	synByTimeout:   "it was ended by the real clock",
}

var synOutside struct {
	signals bool   // the program has asked for them
	logged  uint16 // a bit for each escape
	// live has a bit for each escape whose cause may still answer. While there is one,
	// the clock keeps pace with the real one.
	live, liveBeforeTests uint16
	strays                bool // a goroutine has lost the token without coming to a point

	children, childrenBeforeTests int // that have not been waited for

	grace       int64  // how much longer something that the program has written may take to arrive
	polled      uint64 // the step at which the sockets were last polled
	pulse, seen uint64 // pulse changes with every step
	since       int64  // the real time at which seen was taken
}

const (
	synPollGap      = 64   // steps between two looks at the sockets
	synPatience     = 3e9  // how long the holder may go without a step
	synGrace        = 60e6 // Linux may put off an acknowledgement for 40 ms
	synLivePatience = 20e6 // the same, when the run is past replaying
)

func synEscape(cause uint8) {
	o := &synOutside
	if !synSched.on {
		return
	}
	if cause <= synByPeer {
		o.live |= 1 << cause
	}
	if o.logged&(1<<cause) == 0 {
		o.logged |= 1 << cause
		synOpenRecord(wire.Escape)
		synString(synEscapeNames[cause])
		synCloseRecord()
	}
}

func synForked() {
	synEscape(synByChild)
	synOutside.children += int(synBit(synSched.on))
}

// SynchronizedWaited is called when the program has waited for a child process.
func SynchronizedWaited() { synOutside.children = max(synOutside.children-1, 0) }

// synStirred is called when the program uses a socket or a pipe.
func synStirred() { synOutside.grace = synGrace }

// SynchronizedSignalling is called when the program sends a signal.
func SynchronizedSignalling() { synEscape(synBySignal) }

// SynchronizedPeer is called when the program connects to a socket that is not its own.
func SynchronizedPeer() { synEscape(synByPeer) }

func synBeginTestOutside() {
	o := &synOutside
	if synTests.last.Load() == 1 && synSched.test == 1 {
		o.liveBeforeTests, o.childrenBeforeTests = o.live, o.children // TestMain may have started a server.
	}
	o.live, o.logged, o.polled = o.liveBeforeTests|o.live&(1<<synByPeer), 0, 0
	o.children = min(o.children, o.childrenBeforeTests)
	synEnding.nextProof = synFirstProof
}

func synPollDue() bool { return synSched.steps-synOutside.polled >= synPollGap && netpollAnyWaiters() }

func synPoll(wait int64) {
	synOutside.polled = synSched.steps
	list, delta := netpoll(wait)
	netpollAdjustWaiters(delta)
	for !list.empty() {
		ready(list.pop(), 0, false)
	}
}

// synOverdue reports whether the holder has spun, or sat in a system call, for so long that
// it must lose the token. It may be waiting for another goroutine.
func synOverdue(holder *g) bool {
	o, now, status := &synOutside, nanotime(), readgstatus(holder)&^_Gscan
	if o.seen != o.pulse {
		o.seen, o.since = o.pulse, now
	}
	patience := int64(synPatience)
	if o.live != 0 && status == _Gsyscall || o.strays {
		patience = synLivePatience
	}
	alone := synReady.n == 0 && synTime.timers.wakeTime() == 0 && !netpollAnyWaiters() && !o.strays
	if now-o.since < patience || status == _Gwaiting || alone && !synEnding.late.Load() {
		return false
	}
	switch {
	case o.live != 0 || o.strays:
	case status == _Gsyscall:
		synEscape(synByCall)
	default:
		synEscape(synByBusy)
	}
	o.strays = true
	synTime.now += synLivePatience
	return true
}

// synCollectStrays finds those that lost the token, and have come back by the global queue.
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

// synIdle lets time pass when no goroutine can run.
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
	if synDrained(next) {
		return
	}
	listening := sockets || o.signals
	paced := o.strays || o.children > 0 || o.live != 0 && listening
	switch jump := next - synTime.now; {
	case paced:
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
	case synReady.n > 0 && !paced:
		synEscape(synByLateInput)
	case synReady.n == 0 && next != 0:
		synJump(next)
	}
}
