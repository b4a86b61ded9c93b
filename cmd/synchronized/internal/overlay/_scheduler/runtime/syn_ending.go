package runtime

// This file ends a run: when the tests are over, and when they can never be.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/runtime/atomic"
)

const (
	// synDrainSteps is how many steps goroutines get after the tests, to end or to get stuck.
	synDrainSteps = 20000
	// synFirstProof is the step of a test at which the collector is first asked whether the
	// test can still finish. Tickers keep a program busy long after its test has hung.
	synFirstProof = 1 << 16
	// synTimeoutSteps is how many steps a test may take whatever its clock says, so that one
	// that sleeps for longer than -timeout passes.
	synTimeoutSteps = 1 << 20
)

var synEnding struct {
	drainer   guintptr
	drainTime int64
	drainStep uint64

	timeout, started int64 // started is by the real clock
	late             atomic.Bool
	nextProof        uint64
	provedAt         uint64 // the pulse
	stuckSince       int64

	why   string // for which the monitor is to end the program; if empty, it is to look first
	still bool
}

// synDrain blocks the caller while the other goroutines settle.
func synDrain() {
	e := &synEnding
	mp := acquirem()
	e.drainer.set(getg())
	e.drainTime, e.drainStep = synTime.now+synSettleTime, synOutside.pulse+synDrainSteps
	releasem(mp)
	gopark(nil, nil, waitReasonSleep, traceBlockSleep, 1)
	synRecord(wire.Ended, synSched.hash)
}

// synDrained wakes the goroutine that is in synDrain, if the next timer is too far off to wait for.
func synDrained(next int64) bool {
	gp := synEnding.drainer.ptr()
	if gp == nil || next != 0 && next <= synEnding.drainTime {
		return false
	}
	synEnding.drainer = 0
	synSched.holder.set(gp)
	ready(gp, 0, false)
	return true
}

// synFreeze leaves the caller as the only goroutine of the program that runs.
func synFreeze() {
	if synSched.on && !synSched.frozen {
		synSched.frozen = true
		synRecord(wire.Ended, synSched.hash)
	}
}

// synSchedulerTick runs on sysmon.
func synSchedulerTick(now int64) {
	if e := &synEnding; e.timeout > 0 && now-e.started > e.timeout {
		e.late.Store(true)
	}
}

// synInterrupted reports whether something other than a goroutine of the heap is to run next.
func synInterrupted() bool {
	e, s := &synEnding, &synSched
	switch {
	case e.drainer != 0:
		return (synOutside.pulse > e.drainStep || synTime.now > e.drainTime) && synDrained(0)
	case e.late.Load():
		synEscape(synByTimeout)
		synCallMonitor("has run for longer than -timeout", false)
	case e.timeout > 0 && s.steps > synTimeoutSteps && synTime.now-synTime.began > e.timeout:
		synCallMonitor("has run for longer than -timeout by its own clock", false)
	case s.steps >= e.nextProof:
		e.nextProof *= 4
		synCallMonitor("", false)
	default:
		return false
	}
	return true
}

// synStuck is called when no goroutine can run, and there is no timer. If the program is
// listening, something may yet come from outside, and gets the stall time to do so.
func synStuck(listening bool) {
	e := &synEnding
	switch {
	case !listening:
		synCallMonitor("has no goroutine that can ever run again", true)
	case e.provedAt != synOutside.pulse:
		e.provedAt, e.stuckSince = synOutside.pulse, nanotime()
		synCallMonitor("", false)
	case nanotime()-e.stuckSince > synMonitor.stall:
		synCallMonitor("has no goroutine that can run, and has had no input for the stall time", true)
	default:
		synPoll(10e6)
	}
}

func synCallMonitor(why string, still bool) {
	synEnding.why, synEnding.still = why, still
	synSched.frozen = true
	synWakeMonitor(synJobScheduler)
}

// synSchedulerJob runs on the monitor, while the program is frozen.
func synSchedulerJob() {
	why := synEnding.why
	if why == "" {
		goroutineLeakGC()
		if !synAnyOther(func(gp *g) bool { return gp.goid == 1 && readgstatus(gp) == _Gleaked }) {
			synSched.frozen = false
			return
		}
		why = "has a test that can never finish"
	}
	synRecord(wire.Ended, synSched.hash)
	synOpenRecord(wire.Hung)
	synString(why)
	synCloseRecord()
	synAudit(wire.Still * synBit(synEnding.still))
	print("synchronized: ending this program, which ", why, "\n")
	if synEnding.late.Load() || synEnding.why != "" && !synEnding.still {
		tracebackothers(getg())
	}
	exit(1)
}
