package runtime

// The program's clock is virtual. It moves a little with each step, and jumps to the next
// timer when all goroutines are blocked. The runtime keeps the real clock for itself.

import "github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"

// synEpoch is the date at which every run starts, in nanoseconds since 1970.
const synEpoch = 1798761600e9

// synMaxTick bounds the nanoseconds that a waiting loop adds to the clock with one step.
const synMaxTick = 20e3

// synLeeway is how long a goroutine that could run may be kept waiting without -sync.lag. A real
// thread can take that long to wake, so a timer that is set for no longer orders nothing. It is
// well under a millisecond, which is the margin that tests commonly rely on.
const synLeeway = 250e3

// synTimer is the scheduler's part of every timer. It stands in for the parent of the
// goroutines that the timer starts.
type synTimer struct {
	keys uint64 // the stream for those goroutines' keys
	test uint32
}

var synTime struct {
	now    int64    // the monotonic clock
	date   int64    // what is added to now to give the wall clock
	suite  int64    // the wall clock when the first test began
	began  int64    // the monotonic clock when the running test began
	tick   int64    // the least time that a step takes
	key    uint64   // from which the running test's late timers are derived
	timers timers   // the program's, which no P has
	firing synTimer // of the timer that has fired last

	lag       int64  // the value of -sync.lag
	brief     int64  // when the next timer fires that was set for at most synLeeway
	overtaken int64  // what timers have added to the clock by overtaking, since it last jumped
	lagged    uint64 // the last choice at which a timer could overtake, so that each has one chance

	// These three tell a loop that waits from one that works.
	looks  int64 // steps in a row that have changed nothing, such as atomic loads
	yields int64 // calls of Gosched since one of the test's goroutines last blocked
	reads  int64 // readings of the clock since the last step
}

func synStartTime() {
	synTime.now, synTime.date = 1e9, synEpoch+int64(synMix(synSched.seed, 0)%1e9)
	synTime.lag = int64(synEnv(wire.EnvLag))
}

// synBeginTestTime moves the wall clock on, so that the test at index n starts n+1 seconds into
// the suite, and sees the same dates when it runs alone. The clock never goes back, so if earlier
// tests have slept past that second, only the fraction of the second is the same.
func synBeginTestTime(place int) {
	t := &synTime
	wall := t.date + t.now
	if t.suite == 0 {
		t.suite = wall
	}
	seconds := max(int64(place)+1, (wall-t.suite)/1e9+1)
	t.date, t.began = t.suite+seconds*1e9-t.now, t.now
	t.looks, t.yields, t.reads = 0, 0, 0
	t.brief, t.overtaken = 0, 0
}

// synTickTime lets the time of one step pass.
func synTickTime(gp *g, op uint8) {
	t := &synTime
	tick := t.tick
	if gp.syn.schedule.streak > 1<<20 {
		tick = max(tick, 25) // A loop that works until a timer fires would otherwise take too long.
	}
	// A loop that only waits for something speeds the clock up, the more the longer it has waited.
	switch op {
	case wire.OpYield:
		t.yields++
		tick += min(t.yields, synMaxTick)
	case wire.OpClock, wire.OpLoad, wire.OpTryReceive, wire.OpTrySend, wire.OpTryLock:
		t.looks++
		tick += min(t.looks>>12, synMaxTick) + 50*int64(synBit(op == wire.OpClock))
	default:
		t.looks = 0
	}
	t.now += tick
	t.reads = 0
	if op == wire.OpYield && t.yields%synCrowd == 0 && synOnlyLeftoversSpin(gp) {
		synJump(t.timers.wakeTime())
	}
}

// synOnlyLeftoversSpin reports whether all that keeps the clock from jumping is goroutines that
// have been spinning since before the test began. Alone, the test would jump to its next timer.
func synOnlyLeftoversSpin(gp *g) bool {
	leftover := func(gp *g) bool { return gp.syn.test != synSched.test && gp.syn.schedule.wokenIn != synSched.test }
	if !leftover(gp) || synEnding.drainer != 0 || synOutside.answerers != 0 || synOutside.strays || netpollAnyWaiters() {
		return false
	}
	for i := range synReady.n {
		if !leftover(synReady.at(i)) {
			return false
		}
	}
	return synTime.timers.wakeTime() != 0
}

// synPreciseNow is the monotonic clock that the program sees.
func synPreciseNow() int64 {
	if synSched.on {
		return synTime.now
	}
	return nanotime()
}

// synReadClock comes before the program reads the clock. In code that has no points, a reading
// takes no time, so that a flag such as -v doesn't change the schedule. Only a loop of readings
// moves the clock there, since it would otherwise never end.
func synReadClock() {
	gp := getg()
	if !gp.syn.schedule.on {
		return
	}
	synTime.reads++
	if synTime.reads > synSlice {
		synTime.now += min(synTime.reads>>4, synMaxTick)
	}
	synPoint(wire.OpClock, 0)
}

// synWall is time_now for the program.
func synWall() (sec int64, nsec int32, mono int64) {
	if !synSched.on {
		return time_now()
	}
	wall := synTime.date + synTime.now
	return wall / 1e9, int32(wall % 1e9), synTime.now
}

// synSleep comes before a Sleep. It needs no point, since the goroutine is about to block.
func synSleep(d int64) {
	synTraceStep(wire.OpSleep, 0)
	synNoteBrief(d)
}

// synStopTimerPoint is the point before a timer's Stop, which races with its firing.
func synStopTimerPoint() { synPoint(wire.OpClock, 0) }

// synTimers returns the heap in which t belongs. Only the scavenger's timer keeps the real clock.
func synTimers(t *timer, real *timers) *timers {
	if !synSched.on || t == scavenger.timer {
		return real
	}
	return &synTime.timers
}

// synSetTimer ties t to the goroutine that sets it.
func synSetTimer(t *timer, when int64) {
	synNoteBrief(when - synTime.now)
	if gp := getg(); gp.syn.schedule.on && !t.isChan {
		t.syn = synTimer{synMix(gp.syn.schedule.key, gp.syn.schedule.steps<<8|1), gp.syn.test}
	}
}

// synFire comes before t's function runs, and tells synScheduleBorn whose goroutines are starting.
func synFire(t *timer) {
	t.syn.keys += 1 << 32 // Each firing draws from another stretch of the stream.
	synTime.firing = t.syn
}

func synTimerDue() bool {
	next := synTime.timers.wakeTime()
	return next != 0 && next <= synTime.now
}

// synNoteBrief notes a timer that the caller sets to fire after d. Only the running test's own
// timers count, since it must run as it does alone.
func synNoteBrief(d int64) {
	t, gp := &synTime, getg()
	own := gp.syn.schedule.on && gp.syn.test == synSched.test && gp.bubble == nil
	if own && d > 0 && d <= synLeeway && (t.brief <= t.now || t.now+d < t.brief) {
		t.brief = t.now + d
	}
}

// synOvertaker returns the time of the timer that may overtake the goroutines that could run, or 0.
func synOvertaker() int64 {
	t := &synTime
	if next := t.timers.wakeTime(); next > t.now && next-t.now <= t.lag {
		return next
	}
	if t.brief > t.now && t.overtaken+t.brief-t.now <= synLeeway {
		return t.brief
	}
	return 0
}

// synRunTimers fires the timers that are due. It may first move the clock to a timer though
// goroutines could run, as happens on a machine that is busy with something else.
func synRunTimers() {
	t := &synTime
	if when := synOvertaker(); when != 0 && synReady.n > 0 && t.lagged != synSched.choice {
		t.lagged = synSched.choice
		overtakes := synChooseLag()
		if overtakes {
			t.overtaken += when - t.now
			t.now = when
		}
	}
	t.timers.check(t.now, nil)
}

// synJump moves the clock to a timer's time, and often a few microseconds past it. Real timers
// are late too, and so goroutines that sleep for nearly the same time meet when they wake.
func synJump(when int64) {
	late := int64(synMix(synTime.key, uint64(when-synTime.began))%4) * 4e3
	synTime.now = max(synTime.now, min(when, maxWhen-late)+late)
	synSched.steps++
	synTime.reads, synTime.overtaken = 0, 0
}
