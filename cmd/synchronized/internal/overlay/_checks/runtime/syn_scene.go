package runtime

import "github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"

// synScene logs where every goroutine is and which locks are held, at one instant.
func synScene(flags uint64) {
	me := getg()
	if flags&wire.Proved != 0 && synAnyOther(synIsBlocked) {
		goroutineLeakGC()
	}
	stw := stopTheWorld(stwAllGoroutinesStack)
	systemstack(func() {
		now := nanotime()
		synRecord(wire.Scene, flags)
		forEachGRace(func(gp *g) {
			if synIsProgram(gp) {
				synLogGoroutine(gp, gp == me, now)
			}
		})
		for i := range synBuckets {
			for h := synBuckets[i].first; h != nil; h = h.next {
				h.trace.logged()
				synOpenRecord(wire.Hold)
				synNumbers(h.goid, uint64(h.test), h.age(now))
				h.write()
				synCloseRecord()
			}
		}
		synRecord(wire.SceneEnd)
	})
	startTheWorld(stw)
	synMonitor.showed.Store(true)
	synFlush()
}

// synRevive undoes the collector's proof that gp can never wake, which a weak pointer can prove wrong.
func synRevive(gp *g) {
	if readgstatus(gp)&^_Gscan == _Gleaked {
		casgstatus(gp, _Gleaked, _Gwaiting)
	}
}

// age returns the least that h is known to have lasted. Under the scheduler it is 0: the clock
// races ahead once a test has hung, so an age would tell only of the time-out.
func (h *synHold) age(now int64) uint64 {
	if synScheduled() {
		return 0
	}
	return uint64(max(now-h.since-synMonitor.tick, 0))
}

func synIsProgram(gp *g) bool {
	status := readgstatus(gp) &^ _Gscan
	return status != _Gdead && status != _Gdeadextra && status != _Gidle && !isSystemGoroutine(gp, false)
}

// synIsBlocked reports whether gp waits for the program, and not for the runtime.
func synIsBlocked(gp *g) bool {
	status, why := readgstatus(gp)&^_Gscan, gp.waitreason
	return (status == _Gwaiting || status == _Gleaked) &&
		(why.isSyncWait() || why.isChanWait() || why.isIdleInSynctest() || why == waitReasonIOWait)
}

// synAnyOther reports whether f is true of one of the program's goroutines, other than the caller.
func synAnyOther(f func(*g) bool) (found bool) {
	me := getg()
	forEachGRace(func(gp *g) { found = found || gp != me && synIsProgram(gp) && f(gp) })
	return found
}

func synLogGoroutine(gp *g, isCaller bool, now int64) {
	var flags, waited uint64
	status := readgstatus(gp) &^ _Gscan
	state := gStatusStrings[status]
	if status == _Gwaiting || status == _Gleaked {
		state = gp.waitreason.String()
	}
	if synIsBlocked(gp) {
		flags = wire.Blocked
	}
	if status == _Gleaked {
		flags |= wire.Leaked
	}
	var pcs [100]uintptr
	n := 0
	if !isCaller {
		n = gcallers(gp, 0, pcs[:])
	}
	stack := synLogStack(synHashStack(pcs[:n]), pcs[:n], false)
	pcs[0] = gp.gopc
	origin := synLogStack(synHashStack(pcs[:1]), pcs[:1], false)
	wanted := gp.syn.wanted
	if wanted != nil {
		wanted.trace.logged()
		waited = wanted.age(now)
	}

	synOpenRecord(wire.Goroutine)
	synNumbers(gp.goid, uint64(gp.syn.test))
	synString(state)
	synNumbers(flags, stack, origin, waited)
	if wanted != nil {
		wanted.write()
	} else {
		synNumbers(0, 0, 0, 0)
	}
	synCloseRecord()
}
