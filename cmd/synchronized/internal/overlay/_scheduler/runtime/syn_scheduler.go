package runtime

// This is a seeded scheduler on top of Go's own, which is left with one P.
//
// One goroutine of the program holds a token. The others that could run wait in a heap,
// where Go's scheduler doesn't see them. The token moves only when its holder blocks or
// comes to a point, which is an operation that other goroutines can observe. The holder
// keeps it while it is preempted, in a system call or helping the collector, so none of
// those changes the order of the program's steps. Whoever has the P may touch synSched.
//
// The goroutine with the highest priority runs. With some seeds a priority lasts until
// a rare demotion, as in PCT (Burckhardt and others, 2010). With the rest each step draws
// a new one, as in POS (Yuan and others, 2018).
//
// Each goroutine draws from its own streams, which come from its parent's, and a test's
// from the seed and its name. So what ran earlier has little bearing on a test.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/stringslite"
)

// synScheduleG is added to every g.
type synScheduleG struct {
	on       bool   // it belongs to the program, and not to the runtime
	key      uint64 // names it in the same way in every run
	children uint64
	steps    uint64
	streak   uint64 // steps since it last blocked
	dice     uint64 // the stream for its priorities
	chance   uint64 // the stream for select, map order and random numbers
	priority uint64
	object   uintptr // that it is about to touch, or synAnyObject
}

const synAnyObject = 1

// synTurn is how many steps a goroutine takes in a row before the scheduler thinks again.
const synTurn = 1024

var synSched struct {
	on     bool
	frozen bool     // no goroutine of the program may run
	holder guintptr // of the token
	last   guintptr // the one that gave the token up at a point, and could go on
	tired  bool     // that one has had its turn, or has called Gosched
	choice uint64   // names the choice that is to be made next

	seed        uint64
	test        uint32 // the one that is running
	redraw      bool   // POS, and not PCT
	demoteOnce  uint64 // in so many steps
	lateWaiters bool   // see synDemoteOnce
	floor       uint64 // the priority of the last goroutine to be demoted
	steps       uint64 // since the test began
	hash        uint64 // of those steps
}

func synScheduled() bool { return synSched.on }

func synScheduleHash() uint64 { return synSched.hash }

// synDraw returns the next number of a stream.
func synDraw(stream *uint64) uint64 {
	*stream++
	return synMix(*stream, 0)
}

func synStartScheduler() {
	if gogetenv(wire.EnvSeed) == "" {
		return
	}
	GOMAXPROCS(1)
	netpollGenericInit()
	gcBgMarkStartWorkers() // It uses a channel, so it must not wait for the first collection.
	synSched.seed, synSched.floor = synEnv(wire.EnvSeed), 1<<62
	synStartTime()
	synStartScript()
	synSetEnv(wire.EnvSeed, "") // A child process runs freely.
	gp := getg()
	synReseed(gp, synSched.seed)
	synSched.holder.set(gp)
	synSched.on = true
}

// SynchronizedSeedTest starts the schedule afresh for the calling test, which has this
// place among them all.
func SynchronizedSeedTest(name string, place, round int) {
	mp := acquirem()
	key := synMix(synSched.seed, uint64(round))
	for i := range len(name) {
		key = synMix(key, uint64(name[i]))
	}
	gp := getg()
	synReseed(gp, key)
	synSched.test = gp.syn.test
	synRecord(wire.Turn, uint64(gp.syn.test))
	synBeginTestTime(place)
	synBeginTestOutside()
	releasem(mp)
}

func synReseed(gp *g, key uint64) {
	s := &synSched
	// Neighbouring seeds differ in kind, so that a short search tries both.
	s.redraw, s.demoteOnce = s.seed%2 == 1, 512
	if !s.redraw {
		s.demoteOnce = [...]uint64{4, 8, 16, 32, 64, 256, 4096, 1 << 18}[synMix(key, 1)%8]
	}
	s.lateWaiters = synMix(key, 5)%3 != 0
	s.steps, s.hash = 0, 0
	synTime.stream, synNoise = synMix(key, 2), synMix(key, 6)
	synEnlist(gp, key)
}

func synEnlist(gp *g, key uint64) {
	gp.syn.schedule = synScheduleG{on: true, key: key, dice: synMix(key, 3), chance: synMix(key, 4)}
	synRoll(gp)
}

func synScheduleBorn(gp, parent *g) {
	switch {
	case !synSched.on || isSystemGoroutine(gp, false):
	case funcname(findfunc(gp.startpc)) == "os/signal.loop":
		synOutside.signals = true // That goroutine sits in the kernel, so it runs freely.
	case parent.syn.schedule.on:
		parent.syn.schedule.children++
		synEnlist(gp, synMix(parent.syn.schedule.key, parent.syn.schedule.children<<8))
	default: // It comes from a timer, or from a finalizer.
		gp.syn.test = synTime.firing.test
		synEnlist(gp, synDraw(&synTime.firing.key))
	}
}

func synRoll(gp *g) { gp.syn.schedule.priority = synDraw(&gp.syn.schedule.dice) | 1<<63 }

func synDemote(gp *g) {
	synSched.floor--
	gp.syn.schedule.priority = synSched.floor
}

// synHoldBack takes a goroutine that has become runnable away from Go's scheduler.
func synHoldBack(gp *g) bool {
	if !gp.syn.schedule.on || gp == synSched.holder.ptr() {
		return false
	}
	if waker := getg().m.curg; waker != nil && !waker.syn.schedule.on && !waker.syn.exempt {
		synEscape(synByRuntime)
	}
	if synScript.on && (gp != synSched.last.ptr() || synSched.tired) {
		synDemote(gp) // The heap is a queue.
	}
	synReady.push(gp)
	return true
}

// synPoint comes before an operation on object. The token may move here.
func synPoint(op uint8, object uintptr) {
	if gp := getg(); gp.syn.schedule.on {
		q := synIsPoint
		if op == wire.OpLoad || op == wire.OpAtomic {
			q = synIsAtomic
		}
		if synAskCallers(q) {
			synStep(gp, op, object)
		}
	}
}

// synLibraryPoint is synPoint for the library's locks, whose insides have no points.
func synLibraryPoint(op uint8, object uintptr) {
	if gp := getg(); gp.syn.schedule.on {
		synStep(gp, op, object)
	}
}

func synStep(gp *g, op uint8, object uintptr) {
	s, me := &synSched, &gp.syn.schedule
	if s.frozen || !canPreemptM(gp.m) {
		return
	}
	mp := acquirem()
	me.steps++
	me.streak++
	synOutside.pulse++
	synCount(gp, op)
	me.object = object
	if op == wire.OpSelect {
		me.object = synAnyObject
	}
	// A goroutine that spins must go to the back, or it starves the one that it waits for.
	spins := op == wire.OpYield && synTime.yields > 4 || synTime.polls >= synTurn && me.streak%synTurn == 0
	// To hold back the holder of a spin lock costs a turn of everyone who wants it. So in a
	// crowd switches are rarer, which keeps the steps of a run in proportion to its work.
	crowd := 1 + uint64(synReady.n)/32
	switch dice := synDraw(&me.dice); {
	case synScript.on:
	case spins || dice%(synDemoteOnce(op)*crowd) == 0:
		synDemote(gp)
	case s.redraw && (crowd == 1 || dice>>32%crowd == 0):
		synRoll(gp)
	}
	choice, tired := synMix(me.key, me.steps), op == wire.OpYield || me.streak%synTurn == 0
	outranked := !synScript.on && synReady.n > 0 && synReady.slots[0].priority > me.priority
	yield := gp != s.holder.ptr() || outranked || tired || synScript.chosen(choice) != 0 || synTimerDue() || synPollDue()
	if yield && gp == s.holder.ptr() {
		s.choice, s.tired = choice, tired
	}
	releasem(mp)
	if yield {
		mcall(synYield)
	}
	synTraceStep(op, object)
	if s.redraw && !synScript.on && me.object != 0 {
		synRedrawRivals(gp)
	}
	me.object = 0
}

// synDemoteOnce returns in how many steps of this kind a goroutine is demoted once. A wake-up
// is lost when the waiter is late just before it waits, so that is made likely.
func synDemoteOnce(op uint8) uint64 {
	switch {
	case op == wire.OpCondWait && synSched.lateWaiters:
		return 2
	case (op == wire.OpReceive || op == wire.OpSelect) && synSched.lateWaiters:
		return 4
	}
	return synSched.demoteOnce
}

// synCount adds a step to the test's, and lets time pass. The goroutines that earlier tests
// have left don't count unless they keep the P, so that the test runs as it does alone.
func synCount(gp *g, op uint8) {
	s := &synSched
	if gp.syn.test == s.test {
		s.hash = synMix(s.hash+uint64(op), gp.syn.schedule.key)
	} else if gp.syn.schedule.streak < 64 {
		return
	}
	s.steps++
	synTickTime(gp, op)
}

// synRedrawRivals gives new priorities to those that are about to touch what gp touches.
func synRedrawRivals(gp *g) {
	if synReady.n >= 32 {
		return // Among so many, the order is mixed well enough.
	}
	mp := acquirem()
	mine := gp.syn.schedule.object
	for i := range synReady.n {
		rival := synReady.at(i)
		theirs := rival.syn.schedule.object
		if theirs != 0 && rival.syn.test == gp.syn.test && (theirs == mine || theirs == synAnyObject || mine == synAnyObject) {
			synRoll(rival)
			synReady.slots[i].priority = rival.syn.schedule.priority
		}
		synReady.up(i)
	}
	releasem(mp)
}

func synYield(gp *g) {
	if gp == synSched.holder.ptr() {
		synSched.holder = 0
		synSched.last.set(gp)
	}
	goyield_m(gp)
}

// synGosched reports whether it has done the work of a call of Gosched from pc.
//
//go:yeswritebarrierrec
func synGosched(pc uintptr) bool {
	gp := getg()
	if !gp.syn.schedule.on || synSched.frozen || stringslite.HasPrefix(funcname(findfunc(pc)), "runtime.") {
		return false
	}
	synStep(gp, wire.OpYield, 0)
	return true
}

// synCoroutine passes the token along with the P, when one coroutine resumes another.
func synCoroutine(next *g) {
	if next.syn.schedule.on {
		synSched.holder.set(next)
	}
}

// synBlocked takes the token from a holder that has blocked or ended.
func synBlocked(gp *g) {
	s, me := &synSched, &gp.syn.schedule
	me.steps++
	me.streak = 0
	s.holder, s.last, s.tired, s.choice = 0, 0, false, synMix(me.key, me.steps)
	synOutside.pulse++
	if gp.syn.test == s.test {
		s.steps++
		synTime.polls, synTime.yields = 0, 0
	}
}

// synSchedule runs whenever Go's scheduler looks for work. If the token is free, it
// hands it on, and puts the new holder on the real run queue.
//
//go:yeswritebarrierrec
func synSchedule() {
	s := &synSched
	for pause := uint32(10); s.on && !s.frozen; {
		pp, holder := getg().m.p.ptr(), s.holder.ptr()
		if holder != nil && (!holder.syn.schedule.on || !synIsProgram(holder) || synIsBlocked(holder) || synOverdue(holder)) {
			synBlocked(holder)
			holder = nil
		}
		synCollectStrays()
		switch {
		case !runqempty(pp) || !sched.runq.empty() || sched.gcwaiting.Load() || pp.runSafePointFn != 0:
			return
		case holder != nil && readgstatus(holder)&^_Gscan == _Gwaiting:
			return // It waits for the collector.
		case holder != nil: // It is in a system call.
			usleep(pause)
			pause = min(2*pause, 1000)
			continue
		}
		synRunTimers()
		if synPollDue() {
			synPoll(0)
		}
		switch {
		case synInterrupted():
		case synReady.n == 0:
			synIdle()
		default:
			gp := synChoose()
			s.holder.set(gp)
			runqput(pp, gp, false)
		}
	}
}
