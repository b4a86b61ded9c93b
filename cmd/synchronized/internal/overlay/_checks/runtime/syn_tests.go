package runtime

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/runtime/atomic"
)

var synTests struct {
	running  atomic.Bool   // between the start of M.Run and the audit
	progress atomic.Uint32 // counts the tests that begin and end
	last     atomic.Uint32 // the number of the last test to begin
	isChild  bool          // a test has started this process, and may mean to kill it
	leaving  uint32        // see synLeave
}

// synSettleTime is how long goroutines that are running or asleep get before the audit.
const synSettleTime = 500e6

// SynchronizedTesting is called as M.Run begins. It reports whether the scheduler is on.
func SynchronizedTesting() (scheduled bool) {
	if synOn {
		synRecord(wire.Testing)
		synTests.running.Store(true)
	}
	return synScheduled()
}

// SynchronizedTested is called as M.Run returns.
func SynchronizedTested() {
	if !synOn {
		return
	}
	if synScheduled() {
		synDrain()
	} else {
		synSettle()
	}
	synAudit(0)
}

func synSettle() {
	busy := func(gp *g) bool {
		return readgstatus(gp)&^_Gscan != _Gsyscall && (!synIsBlocked(gp) || gp.waitreason == waitReasonSleep)
	}
	end := nanotime() + synSettleTime
	for pause := int64(100e3); synAnyOther(busy) && nanotime() < end; pause *= 2 {
		timeSleep(min(pause, end-nanotime()))
	}
}

// SynchronizedTestBegin says that the calling goroutine is that of a top-level test or
// an example. Goroutines that it starts belong to the test.
func SynchronizedTestBegin(name string) {
	if !synOn {
		return
	}
	gp := getg()
	gp.syn.test = synTests.last.Add(1)
	synOpenRecord(wire.TestBegin)
	synNumbers(uint64(gp.syn.test), gp.goid)
	synString(name)
	synCloseRecord()
	synTests.progress.Add(1)
	synPeriod.Add(1)
}

// SynchronizedTestOwn says that package testing has started the calling goroutine.
func SynchronizedTestOwn() { getg().syn.own = true }

// SynchronizedTestEnd undoes SynchronizedTestBegin.
func SynchronizedTestEnd(failed bool) {
	if synOn {
		gp := getg()
		synRecord(wire.TestEnd, uint64(gp.syn.test), synBit(failed), synScheduleHash())
		gp.syn.test = 0
		synTests.progress.Add(1)
	}
}

func synAudit(flags uint64) {
	synTests.running.Store(false)
	synLogProfile()
	synScene(flags | wire.Proved | wire.Final)
}

// synLeave runs when the program exits or dies of a panic, on the goroutine that does it.
// Others go on running meanwhile. So that none of them gives the program another ending,
// the second to come here never returns.
func synLeave() {
	gp, ok := synWatched()
	if !ok {
		return
	}
	if gp == gp.m.curg && gp.m.locks == 0 {
		synFreeze()
		if !atomic.Cas(&synTests.leaving, 0, 1) {
			gopark(nil, nil, waitReasonPanicWait, traceBlockForever, 1)
		}
		if synTests.running.Load() {
			synAudit(0)
		}
		if synLog.reader != nil {
			synWakeMonitor(synJobLastFeed)
			semacquire(&synMonitor.fed)
		}
	}
	synFlush()
}

// synCrash saves the log when the runtime ends the program, unless the log is in use.
func synCrash() {
	if getg().m.locks == 0 {
		synFlush()
	}
}
