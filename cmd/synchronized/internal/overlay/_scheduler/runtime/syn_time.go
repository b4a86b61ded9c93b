package runtime

// The program's clock is virtual. It moves a little with each step, and jumps to the next
// timer when all goroutines are blocked. The runtime keeps the real clock for itself.

import "github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"

// synEpoch is the date at which every run starts, in nanoseconds since 1970.
const synEpoch = 1798761600e9

// synTimer is added to every timer.
type synTimer struct {
	key  uint64 // the stream for the keys of the goroutines that it starts
	test uint32
}

var synTime struct {
	now    int64
	date   int64 // what is added to now to give the wall clock
	suite  int64 // the wall clock when the first test began
	began  int64 // now, when the last test began
	lag    int64
	timers timers
	firing synTimer
	stream uint64
	polls  int64  // steps in a row that have only looked at something
	yields int64  // calls of Gosched since a goroutine last blocked
	reads  int64  // of the clock, since the last step
	lagged uint64 // the last choice at which a timer could overtake
}

func synStartTime() {
	synTime.now, synTime.date = 1e9, synEpoch+int64(synMix(synSched.seed, 0)%1e9)
	synTime.lag = int64(synEnv(wire.EnvLag))
}

// synBeginTestTime moves the wall clock on to the second that belongs to a test, so that
// the test sees the same dates alone. If that is past, only the fraction is the same.
func synBeginTestTime(place int) {
	t := &synTime
	wall := t.date + t.now
	if t.suite == 0 {
		t.suite = wall
	}
	seconds := max(int64(place)+1, (wall-t.suite)/1e9+1)
	t.date, t.began = t.suite+seconds*1e9-t.now, t.now
	t.polls, t.yields, t.reads = 0, 0, 0
}

// synTickTime lets the time of one step pass.
func synTickTime(gp *g, op uint8) {
	t := &synTime
	// A turn lasts about 5 µs, so that holding a goroutine back trips no time-out.
	tick := min(1+5e3/int64(synSched.demoteOnce), 100)
	if gp.syn.schedule.streak > 1<<20 {
		tick = max(tick, 25)
	}
	// A loop that only waits for something speeds the clock up.
	switch op {
	case wire.OpYield:
		t.yields++
		tick += min(t.yields, 20e3)
	case wire.OpClock, wire.OpLoad, wire.OpTryReceive, wire.OpTrySend, wire.OpTryLock:
		t.polls++
		tick += min(t.polls>>12, 20e3) + 50*int64(synBit(op == wire.OpClock))
	default:
		t.polls = 0
	}
	t.now += tick
	t.reads = 0
}

func synPreciseNow() int64 {
	if synSched.on {
		return synTime.now
	}
	return nanotime()
}

// synReadClock comes before the program reads the clock. Where there is no point, only a
// loop on the clock makes time pass, so that a flag such as -v doesn't change the schedule.
func synReadClock() {
	gp := getg()
	if !gp.syn.schedule.on {
		return
	}
	synTime.reads++
	if synTime.reads > synTurn {
		synTime.now += min(synTime.reads>>4, 20e3)
	}
	synPoint(wire.OpClock, 0)
}

func synWall() (sec int64, nsec int32, mono int64) {
	if !synSched.on {
		return time_now()
	}
	wall := synTime.date + synTime.now
	return wall / 1e9, int32(wall % 1e9), synTime.now
}

func synSleeping() { synTraceStep(wire.OpSleep, 0) }

func synStopping() { synPoint(wire.OpClock, 0) }

// synTimers returns the heap in which t belongs.
func synTimers(t *timer, real *timers) *timers {
	if !synSched.on || t == scavenger.timer {
		return real
	}
	return &synTime.timers
}

// synSetTimer ties t to the goroutine that sets it.
func synSetTimer(t *timer) {
	if gp := getg(); gp.syn.schedule.on && !t.isChan {
		t.syn = synTimer{synMix(gp.syn.schedule.key, gp.syn.schedule.steps<<8|1), gp.syn.test}
	}
}

func synFire(t *timer) {
	t.syn.key += 1 << 32
	synTime.firing = t.syn
}

func synTimerDue() bool {
	next := synTime.timers.wakeTime()
	return next != 0 && next <= synTime.now
}

func synRunTimers() {
	t := &synTime
	if next := t.timers.wakeTime(); synReady.n > 0 && next > t.now && next-t.now <= t.lag && t.lagged != synSched.choice {
		t.lagged = synSched.choice
		if synChooseLag() {
			t.now = next // So it is on a machine that is busy with something else.
		}
	}
	t.timers.check(t.now, nil)
}

// synJump moves the clock to a timer's time, and often a little past it. Real timers are
// late too, and so goroutines that sleep for the same time meet when they wake.
func synJump(when int64) {
	late := int64(synMix(synTime.stream, uint64(when-synTime.began))%4) * 4e3
	synTime.now = max(synTime.now, min(when, maxWhen-late)+late)
	synSched.steps++
	synTime.reads = 0
}
