package runtime

// This is a seeded scheduler on top of Go's own, which is left with one P. Code that has
// that P may use the scheduler's variables without a lock.
//
// One goroutine of the program, the holder, has a token. The others that could run wait in
// the heap synReady, where Go's scheduler doesn't see them. The token moves only when its
// holder blocks, or comes to a point: the place just before an operation that other goroutines
// can observe. The holder keeps the token while it is preempted, in a system call or helping
// the collector, so none of those changes the order of the program's operations.
//
// The token goes round by four hooks, which patches.go puts into Go's runtime:
//
//	synHoldBack   in runqput       diverts a goroutine that has become runnable to the heap
//	synStep       at each point    lets the holder go on, or has it give the token up
//	synSchedule   in findRunnable  takes the token from a holder that has blocked, fires the
//	                               timers, and gives the token to the top of the heap
//	synCoroutine  in coroswitch    moves the token where Go switches with no run queue
//
// The goroutine with the highest priority runs. Under an even seed a priority lasts until
// a rare demotion, as in PCT (Burckhardt and others, 2010). Under an odd seed each step draws
// a new one, as in POS (Yuan and others, 2018).
//
// These words have one meaning in all the scheduler's files:
//
//	step    a goroutine's passing a point, or its blocking
//	choice  the decision of who gets the token after a step
//	stream  a counter from which synDraw makes pseudo-random numbers
//	slice   synSlice steps in a row by one goroutine
//	escape  an event that the seed doesn't decide; see syn_outside.go
//	script  a list of choices that replaces the priorities; see syn_script.go
//
// Each goroutine has its own streams, which are derived from its parent's, and a test's are
// derived from the seed and the test's name. So what ran earlier has little bearing on a test.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/runtime/sys"
	"internal/stringslite"
)

// synScheduleG is the scheduler's part of every g.
type synScheduleG struct {
	on       bool   // the goroutine needs the token to run, as the runtime's own don't
	key      uint64 // names the goroutine in the same way in every run
	children uint64 // how many goroutines it has started
	steps    uint64
	streak   uint64 // its steps since it last blocked
	wokenIn  uint32 // the test that was running when it last started or woke
	dice     uint64 // the stream for its priorities
	chance   uint64 // the stream for its selects, map orders and random numbers
	priority uint64
	object   uintptr // what it is about to touch while it waits at a point, or synAnyObject
}

// synAnyObject is the object of a select, which may touch any of several channels.
const synAnyObject = 1

// synSlice is how many steps a goroutine may take in a row before a choice is made anyway.
const synSlice = 1024

// synCrowd is the number of runnable goroutines from which the scheduler economizes.
const synCrowd = 32

var synSched struct {
	on        bool
	frozen    bool // the token stays where it is, because the monitor is looking or the program is ending
	holder    guintptr
	last      guintptr // the goroutine that has just given the token up at a point, and could go on
	lastSpent bool     // that goroutine has used up its slice, or has called Gosched
	choice    uint64   // names the next choice by the step that led to it, for scripts
	progress  uint64   // counts all steps of all goroutines
	floor     uint64   // the priority of the last goroutine to be demoted, which is the lowest
	seed      uint64

	// These start afresh with each test.
	test         uint32 // the number of the test that is running
	redraw       bool   // priorities are drawn as in POS, and not as in PCT
	demotePeriod uint64 // one step in so many demotes its goroutine
	lateWaiters  bool   // see synDemotePeriod
	steps        uint64 // the steps that count as the test's; see synCount
	hash         uint64 // of the order of the test's steps, by which the command compares two runs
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
	// Starting the collector's workers waits on a channel. At the first collection, that would
	// move the token at a moment that the seed doesn't decide.
	gcBgMarkStartWorkers()
	synSched.seed, synSched.floor = synEnv(wire.EnvSeed), 1<<62
	synStartTime()
	synStartScript()
	synStartTimeout()
	synSetEnv(wire.EnvSeed, "") // A child process runs under Go's own scheduler.
	gp := getg()
	synReseed(gp, synSched.seed)
	synSched.holder.set(gp)
	synSched.on = true
}

// SynchronizedSeedTest starts the schedule afresh for the calling test. place is the test's
// index among all those of the binary, and round tells its runs apart, as under -count.
func SynchronizedSeedTest(name string, place, round int) {
	mp := acquirem()
	key := synMix(synSched.seed, uint64(round))
	for i := range len(name) {
		key = synMix(key, uint64(name[i]))
	}
	gp := getg()
	synSched.test = gp.syn.test
	synReseed(gp, key)
	synRecord(wire.Turn, uint64(gp.syn.test))
	synBeginTestTime(place)
	synBeginTestOutside()
	synEnding.nextProof = synFirstProof
	releasem(mp)
}

// These salts derive unrelated numbers from one key.
const (
	synSaltPeriod = 1 + iota
	synSaltTime
	synSaltDice
	synSaltChance
	synSaltWaiters
	synSaltNoise
)

// synReseed derives the strategy and all streams from key, and gives that key to gp.
func synReseed(gp *g, key uint64) {
	s := &synSched
	// Neighbouring seeds differ in strategy, so that a short search tries both.
	s.redraw, s.demotePeriod = s.seed%2 == 1, 512
	if !s.redraw {
		s.demotePeriod = [...]uint64{4, 8, 16, 32, 64, 256, 4096, 1 << 18}[synMix(key, synSaltPeriod)%8]
	}
	// The steps between two demotions take 5 µs at most, so that holding a goroutine back trips no time-out.
	synTime.tick = min(1+5e3/int64(s.demotePeriod), 100)
	s.lateWaiters = synMix(key, synSaltWaiters)%3 != 0
	s.steps, s.hash = 0, 0
	synTime.key, synNoise = synMix(key, synSaltTime), synMix(key, synSaltNoise)
	synEnlist(gp, key)
}

// synEnlist puts gp under the scheduler.
func synEnlist(gp *g, key uint64) {
	gp.syn.schedule = synScheduleG{
		on: true, key: key, wokenIn: synSched.test,
		dice: synMix(key, synSaltDice), chance: synMix(key, synSaltChance),
	}
	synDrawPriority(gp)
}

// synScheduleBorn enlists a new goroutine, with a key that doesn't depend on the order in
// which other goroutines have been started.
func synScheduleBorn(gp, parent *g) {
	switch {
	case !synSched.on || isSystemGoroutine(gp, false):
	case synUnder(funcname(findfunc(gp.startpc)), synServants):
		synOutside.hasServant = true
	case parent.syn.schedule.on:
		parent.syn.schedule.children++
		synEnlist(gp, synMix(parent.syn.schedule.key, parent.syn.schedule.children<<8))
	default: // A timer or a finalizer has started it.
		gp.syn.test = synTime.firing.test
		synEnlist(gp, synDraw(&synTime.firing.keys))
	}
}

// synDrawPriority gives gp a priority above that of every demoted goroutine.
func synDrawPriority(gp *g) { gp.syn.schedule.priority = synDraw(&gp.syn.schedule.dice) | 1<<63 }

// synDemote gives gp a priority below that of every other goroutine.
func synDemote(gp *g) {
	synSched.floor--
	gp.syn.schedule.priority = synSched.floor
}

// synHoldBack puts a goroutine that has become runnable in the heap. It returns false for
// one that may go on Go's run queue: the holder, or one of the runtime's.
func synHoldBack(gp *g) bool {
	s := &synSched
	if !gp.syn.schedule.on || gp == s.holder.ptr() {
		return false
	}
	if waker := getg().m.curg; waker != nil && !waker.syn.schedule.on && !waker.syn.exempt {
		synEscape(synByRuntime)
	}
	woken := gp != s.last.ptr()
	if woken {
		gp.syn.schedule.wokenIn = s.test
	}
	if synScript.on && (woken || s.lastSpent) {
		synDemote(gp) // Under a script, goroutines run in the order in which they came.
	}
	synReady.push(gp)
	return true
}

// synPoint comes before an operation on object. It takes a step, unless the code that has
// asked for the operation has no points; see syn_points.go.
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

// synLibraryPoint is the point before an operation on one of package synchronized's locks.
// It always takes a step, since that package's own code has no points.
func synLibraryPoint(op uint8, object uintptr) {
	if gp := getg(); gp.syn.schedule.on {
		synStep(gp, op, object)
	}
}

// synStep takes the calling goroutine past a point. It returns when that goroutine has the
// token, and may do its operation.
func synStep(gp *g, op uint8, object uintptr) {
	s, me := &synSched, &gp.syn.schedule
	if s.frozen || !canPreemptM(gp.m) {
		return
	}
	mp := acquirem()
	me.steps++
	me.streak++
	s.progress++
	synCount(gp, op)
	me.object = object
	if op == wire.OpSelect {
		me.object = synAnyObject
	}
	if !synScript.on {
		synReprioritize(gp, op)
	}
	choice, spent := synMix(me.key, me.steps), op == wire.OpYield || me.streak%synSlice == 0
	outranked := !synScript.on && synReady.n > 0 && synReady.slots[0].priority > me.priority
	stray := gp != s.holder.ptr() // See synOverdue.
	yield := stray || outranked || spent || synScript.chosen(choice) != 0 || synTimerDue() || synPollDue()
	if yield && !stray {
		s.choice, s.lastSpent = choice, spent
	}
	releasem(mp)
	// The story has each operation where it takes effect, and a go statement has done so already.
	if op == wire.OpGo {
		synTraceStep(op, object)
	}
	if yield {
		mcall(synYield)
	}
	if op != wire.OpGo {
		synTraceStep(op, object)
	}
	if s.redraw && !synScript.on && me.object != 0 {
		synRedrawRivals(gp)
	}
	me.object = 0
}

// synReprioritize applies the test's strategy to a goroutine that is at a point.
func synReprioritize(gp *g, op uint8) {
	me := &gp.syn.schedule
	// A goroutine that spins must be demoted, or it starves the one that it waits for.
	spins := op == wire.OpYield && synTime.yields > 4 || synTime.looks >= synSlice && me.streak%synSlice == 0
	// When the holder of a spin lock is held back, everyone who wants that lock spins for a while.
	// So switches are rarer in a crowd, which keeps the steps of a run in proportion to its work.
	crowd := 1 + uint64(synReady.n)/synCrowd
	dice := synDraw(&me.dice)
	switch {
	case spins || synDivides(synDemotePeriod(op)*crowd, dice):
		synDemote(gp)
	case synSched.redraw && synDivides(crowd, dice>>32):
		synDrawPriority(gp)
	}
}

// synDivides reports whether n is a multiple of d. Most often d is a power of two, which needs no division.
func synDivides(d, n uint64) bool {
	if d&(d-1) == 0 {
		return n&(d-1) == 0
	}
	return n%d == 0
}

// synDemotePeriod returns n such that one step of this kind in n demotes its goroutine. A
// wake-up is lost when the waiter is late just before it waits, so some seeds make that likely.
func synDemotePeriod(op uint8) uint64 {
	switch {
	case op == wire.OpCondWait && synSched.lateWaiters:
		return 2
	case (op == wire.OpReceive || op == wire.OpSelect) && synSched.lateWaiters:
		return 4
	}
	return synSched.demotePeriod
}

// synCount adds a step to those of the running test, and lets time pass. A test must run as it
// does alone, so the steps of goroutines that earlier tests have left don't count. The exception
// is a goroutine that never blocks: the clock can't jump while it runs, so its steps must move it.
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

// synRedrawRivals gives new priorities to the goroutines that are about to touch what gp
// touches. POS does so to make each order of operations that conflict about as likely.
func synRedrawRivals(gp *g) {
	if synReady.n == 0 || synReady.n >= synCrowd {
		return // In a crowd, the order is mixed well enough.
	}
	mp := acquirem()
	// The rivals are first gathered as bits, since a branch for each goroutine could not be predicted.
	mine, rivals := gp.syn.schedule.object, uint64(0)
	slots := synReady.slots[:synReady.n]
	for i := range slots {
		object := slots[i].object
		conflicts := synBit(object == mine) | synBit(object == synAnyObject) | synBit(object != 0)&synBit(mine == synAnyObject)
		rivals |= conflicts << (i & 63)
	}
	for rest := rivals; rest != 0; rest &= rest - 1 {
		slot := &slots[sys.TrailingZeros64(rest)]
		if rival := slot.g.ptr(); rival.syn.test == gp.syn.test {
			synDrawPriority(rival)
			slot.priority = rival.syn.schedule.priority
		}
	}
	if rivals != 0 {
		synReady.loosen()
	}
	releasem(mp)
}

// synYield gives the token up. gp goes to the heap by way of runqput and synHoldBack.
func synYield(gp *g) {
	if gp == synSched.holder.ptr() {
		synSched.holder = 0
		synSched.last.set(gp)
	}
	goyield_m(gp)
}

// synGosched takes a step in place of a call of Gosched from pc. It returns false if the
// call is the runtime's own, which must not move the token.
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

// synTakeToken takes the token from a holder that can't go on.
func synTakeToken(gp *g) {
	s, me := &synSched, &gp.syn.schedule
	me.steps++
	me.streak = 0
	s.holder, s.last, s.lastSpent, s.choice = 0, 0, false, synMix(me.key, me.steps)
	s.progress++
	if gp.syn.test == s.test {
		s.steps++
		synTime.looks, synTime.yields = 0, 0
	}
}

// synCheckHolder frees the token if its holder has ended, has blocked or is overdue.
func synCheckHolder() {
	holder := synSched.holder.ptr()
	if holder == nil {
		return
	}
	if !holder.syn.schedule.on || !synIsProgram(holder) || synIsBlocked(holder) {
		synTakeToken(holder)
		return
	}
	synNoteProgress()
	if synOverdue(holder) {
		synMakeStray(holder)
		synTakeToken(holder)
	}
}

// synSchedule runs whenever Go's scheduler looks for work. If the token is free, it hands
// it on, and puts the new holder on Go's run queue. It returns when Go's scheduler has
// something to do, so the P doesn't go idle while the program waits.
//
//go:yeswritebarrierrec
func synSchedule() {
	s := &synSched
	for pause := uint32(10); s.on && !s.frozen; {
		synCheckHolder()
		synCollectStrays()
		pp, holder := getg().m.p.ptr(), s.holder.ptr()
		switch {
		case !runqempty(pp) || !sched.runq.empty() || sched.gcwaiting.Load() || pp.runSafePointFn != 0:
			return
		case holder != nil && readgstatus(holder)&^_Gscan == _Gwaiting:
			return // The holder waits for the runtime, as for the end of a collection.
		case holder != nil: // The holder is in a system call.
			usleep(pause)
			pause = min(2*pause, 1000)
			continue
		}
		synRunTimers()
		if synPollDue() {
			synPoll(0)
		}
		synCheckLimits()
		switch {
		case s.frozen || s.holder != 0: // A limit has called the monitor, or has ended the drain.
		case synReady.n == 0:
			synIdle()
		default:
			gp := synChoose()
			s.holder.set(gp)
			runqput(pp, gp, false)
			return
		}
	}
}
