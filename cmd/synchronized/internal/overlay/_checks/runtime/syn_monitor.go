package runtime

// The monitor is a goroutine of the runtime's that takes scenes. It has no timer, which
// would keep the runtime from seeing that all goroutines are asleep. Instead sysmon
// decides when a scene is due, and wakes it.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/runtime/atomic"
)

var synMonitor struct {
	lock   mutex
	parked guintptr
	jobs   uint8

	stall, tick int64
	now         atomic.Int64  // the time of the last tick
	showed      atomic.Bool   // the log has a scene, so the command may end the program
	lastLook    atomic.Uint32 // see synLastLook
	fed         uint32        // a semaphore, for synJobLastFeed

	// These are sysmon's.
	nextPeriod, nextStalls int64
	progress               uint32 // as synTests had it at quietSince
	quietSince, patience   int64
}

const (
	synJobStalls    = 1 << iota // someone has waited long for a lock
	synJobQuiet                 // no test has begun or ended for long
	synJobAsleep                // all goroutines are asleep
	synJobFeed                  // the log's reader has something to read
	synJobLastFeed              // the same, and the program is about to exit
	synJobScheduler             // see synSchedulerJob
)

func synStartMonitor(stall int64) {
	m := &synMonitor
	m.stall, m.tick = stall, min(max(stall/8, 1e6), 100e6)
	m.now.Store(nanotime())
	go synMonitorLoop()
}

// synNow is the clock of holds and waits. It is up to a tick behind, unless there is a profile.
func synNow() int64 {
	if synProfile.on || synScheduled() {
		return synPreciseNow()
	}
	return synMonitor.now.Load()
}

// synTickSleep bounds sysmon's sleep.
func synTickSleep(usual int64) int64 {
	if synOn {
		return synMonitor.tick
	}
	return usual
}

// synTick runs on sysmon.
func synTick(now int64) {
	m := &synMonitor
	if !synOn {
		return
	}
	if m.lastLook.CompareAndSwap(synLookAsked, synLookBegun) {
		synWakeMonitor(synJobAsleep)
	}
	if now-m.now.Load() < m.tick/2 {
		return
	}
	m.now.Store(now)
	synFlush()
	if synLog.reader != nil && synLog.n > 0 {
		synWakeMonitor(synJobFeed)
	}
	if synScheduled() {
		synSchedulerTick(now)
		return
	}
	if now >= m.nextPeriod {
		m.nextPeriod = now + 1e9
		synPeriod.Add(1)
	}
	if now >= m.nextStalls {
		m.nextStalls = now + m.stall/8
		synLookForStalls(now)
	}
	synLookAtTests(now)
	if m.showed.Load() && synLog.reader == nil {
		synObeyEnd()
	}
}

// synLookForStalls asks for a scene when a wait for a lock has lasted for the stall
// time, and again each time that its age has doubled.
func synLookForStalls(now int64) {
	due := false
	forEachGRace(func(gp *g) {
		h := gp.syn.wanted
		if h == nil || !synIsBlocked(gp) {
			return
		}
		if age := int64(h.age(now)); age >= max(synMonitor.stall, 2*h.shown) {
			h.shown, due = age, true
		}
	})
	if due {
		synWakeMonitor(synJobStalls)
	}
}

// synLookAtTests asks whether the tests can still finish, when none has begun or ended
// for the stall time, and then ever more seldom.
func synLookAtTests(now int64) {
	m := &synMonitor
	if progress := synTests.progress.Load(); progress != m.progress || !synTests.running.Load() || synTests.isChild {
		m.progress, m.quietSince, m.patience = progress, now, m.stall
	}
	if now-m.quietSince >= m.patience {
		m.patience *= 2
		synWakeMonitor(synJobQuiet)
	}
}

func synObeyEnd() {
	var buf [256]byte
	if why := synReadFile(synLog.end, buf[:]); len(why) > 0 {
		writeErr(why)
		exit(1)
	}
}

func synWakeMonitor(job uint8) {
	m := &synMonitor
	lock(&m.lock)
	m.jobs |= job
	gp := m.parked.ptr()
	m.parked = 0
	unlock(&m.lock)
	if gp != nil {
		var list gList
		list.push(gp)
		systemstack(func() { injectglist(&list) })
	}
}

func synMonitorLoop() {
	m := &synMonitor
	getg().syn.exempt = true
	for {
		lock(&m.lock)
		jobs := m.jobs
		m.jobs = 0
		if jobs == 0 {
			m.parked.set(getg())
			goparkunlock(&m.lock, waitReasonForceGCIdle, traceBlockSystemGoroutine, 1)
			continue
		}
		unlock(&m.lock)

		switch {
		case jobs&synJobScheduler != 0:
			synSchedulerJob()
		case jobs&synJobAsleep != 0 && synTests.running.Load():
			synAudit(wire.Still)
		case jobs&synJobAsleep != 0:
			synScene(wire.Still)
		case jobs&synJobQuiet != 0:
			synScene(wire.Proved)
		case jobs&synJobStalls != 0:
			synScene(0)
		}
		if synLog.reader != nil {
			synFeedReader()
		}
		if jobs&synJobLastFeed != 0 {
			semrelease(&m.fed)
		}
		if jobs&synJobAsleep != 0 {
			m.lastLook.Store(synLookDone)
		}
	}
}

const (
	synLookAsked = iota + 1
	synLookBegun
	synLookDone
)

// synLastLook reports whether the runtime should put off dying because all goroutines
// are asleep, so that the monitor can take a scene of that first.
func synLastLook() bool {
	if !synOn || !haveSysmon {
		return false
	}
	synMonitor.lastLook.CompareAndSwap(0, synLookAsked)
	return synMonitor.lastLook.Load() != synLookDone
}
