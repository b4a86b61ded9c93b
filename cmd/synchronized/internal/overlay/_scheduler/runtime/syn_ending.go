package runtime

// This file ends a run: when the tests are over, and when they can never be.
//
// After the tests comes the drain, in which the goroutines that are left get a little time to
// end or to get stuck, so that the audit can tell which. During the tests, the scheduler may
// freeze the program and call the monitor (see syn_monitor.go). The monitor either ends the
// program at once, or first seeks a proof: it asks the collector whether the main goroutine
// can ever wake.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/runtime/atomic"
)

const (
	// synDrainSteps bounds the drain, for goroutines that never block.
	synDrainSteps = 20000
	// synFirstProof is the step of a test at which a proof is first sought. Tickers keep a
	// program busy long after its test has hung, so the scheduler can't wait for it to go idle.
	synFirstProof = 1 << 16
	// synTimeoutSteps is how many steps a test may take whatever its clock says, so that one
	// that sleeps for longer than -timeout passes.
	synTimeoutSteps = 1 << 20
	// synReducingSteps replaces synTimeoutSteps in the many runs by which a schedule is reduced.
	// The story comes from one more run, which is traced, and which checks their result in full.
	synReducingSteps = 1 << 15
)

var synEnding struct {
	drainer       guintptr // the goroutine that waits in synDrain
	drainTime     int64    // the drain ends at this virtual time,
	drainProgress uint64   // or at this value of synSched.progress

	timeout  int64       // the value of -timeout
	minSteps uint64      // synTimeoutSteps or synReducingSteps
	started  int64       // the real time at which the program started
	timedOut atomic.Bool // -timeout has passed by the real clock

	nextProof     uint64 // the test's step at which the next proof is sought
	stuckProgress uint64 // synSched.progress when synStuck last sought a proof
	stuckSince    int64  // the real time at which it did

	// These are the monitor's orders.
	why        string // completes "ending this program, which"; if it is empty, a proof is wanted
	allBlocked bool   // no goroutine can ever run again
}

func synStartTimeout() {
	synEnding.timeout, synEnding.started = int64(synEnv(wire.EnvTimeout)), nanotime()
	synEnding.nextProof, synEnding.minSteps = synFirstProof, synTimeoutSteps
	if synScript.on && synTracing.kind == 0 {
		synEnding.minSteps = synReducingSteps
	}
}

// synDrain blocks the caller until the drain is over.
func synDrain() {
	e := &synEnding
	mp := acquirem()
	e.drainer.set(getg())
	e.drainTime, e.drainProgress = synTime.now+synSettleTime, synSched.progress+synDrainSteps
	releasem(mp)
	gopark(nil, nil, waitReasonSleep, traceBlockSleep, 1)
	synRecord(wire.Ended, synSched.hash)
}

// synEndDrain wakes the goroutine that is in synDrain, and gives it the token.
func synEndDrain() {
	gp := synEnding.drainer.ptr()
	synEnding.drainer = 0
	synSched.holder.set(gp)
	ready(gp, 0, false)
}

// synFreeze leaves the caller, which is about to exit, as the only goroutine of the program that runs.
func synFreeze() {
	if synSched.on && !synSched.frozen {
		synSched.frozen = true
		synRecord(wire.Ended, synSched.hash)
	}
}

// synSchedulerTick runs on sysmon, which has no P, and so only sets a flag.
func synSchedulerTick(now int64) {
	if e := &synEnding; e.timeout > 0 && now-e.started > e.timeout {
		e.timedOut.Store(true)
	}
}

// synCheckLimits runs before each choice. It ends the drain or calls the monitor, if either is due.
func synCheckLimits() {
	e, s := &synEnding, &synSched
	switch {
	case e.drainer != 0:
		if s.progress > e.drainProgress || synTime.now > e.drainTime {
			synEndDrain()
		}
	case e.timedOut.Load():
		synEscape(synByTimeout)
		synCallMonitor("has run for longer than -timeout", false)
	case e.timeout > 0 && s.steps > e.minSteps && synTime.now-synTime.began > e.timeout:
		synCallMonitor("has run for longer than -timeout by its own clock", false)
	case s.steps >= e.nextProof:
		e.nextProof *= 4
		synSeekProof()
	}
}

// synStuck is called when no goroutine can run, and there is no timer. If the program is
// listening for input or a signal, that gets the stall time to come.
func synStuck(listening bool) {
	e := &synEnding
	switch {
	case !listening:
		synCallMonitor("has no goroutine that can ever run again", true)
	case e.stuckProgress != synSched.progress:
		e.stuckProgress, e.stuckSince = synSched.progress, nanotime()
		synSeekProof()
	case nanotime()-e.stuckSince > synMonitor.stall:
		synCallMonitor("has no goroutine that can run, and has had no input for the stall time", true)
	default:
		synPoll(10e6)
	}
}

// synSeekProof has the monitor end the program if the collector proves that it has hung.
func synSeekProof() { synCallMonitor("", false) }

func synCallMonitor(why string, allBlocked bool) {
	synEnding.why, synEnding.allBlocked = why, allBlocked
	synSched.frozen = true
	synWakeMonitor(synJobScheduler)
}

// synSchedulerJob carries out the orders of synCallMonitor. It runs on the monitor.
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
	synAudit(wire.Still * synBit(synEnding.allBlocked))
	print("synchronized: ending this program, which ", why, "\n")
	// After a time-out the audit may have proved nothing, so the user gets the stacks, as from go test.
	if synEnding.timedOut.Load() || synEnding.why != "" && !synEnding.allBlocked {
		tracebackothers(getg())
	}
	exit(1)
}
