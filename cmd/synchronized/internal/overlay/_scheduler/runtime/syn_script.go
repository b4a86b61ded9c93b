package runtime

// To tell the story of a failure, the command has the seed's choices logged, and then runs
// scripts that keep ever fewer of them. Where a script says nothing, the running goroutine
// goes on until it blocks or has had its turn, and then the one that has waited longest runs.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/byteorder"
	"unsafe"
)

// synMaxLogged is how many choices or steps are logged.
const synMaxLogged = 1 << 20

var synScript synChoices

type synChoices struct {
	on     bool
	pairs  []byte // of 64-bit numbers: a choice and what is chosen, sorted by the first
	trace  uint64
	logged int
}

func synStartScript() {
	synEnding.timeout, synEnding.started = int64(synEnv(wire.EnvTimeout)), nanotime()
	synEnding.nextProof = synFirstProof
	synScript.trace = synEnv(wire.EnvTrace)
	if file := gogetenv(wire.EnvScript); file != "" {
		const size = 16 * synMaxLogged
		synScript.on, synScript.pairs = true, synReadFile(synPath(file), unsafe.Slice((*byte)(synMap(size)), size))
	}
}

// chosen returns what the script says of a choice, or 0.
func (c *synChoices) chosen(choice uint64) uint64 {
	for low, high := 0, len(c.pairs)/16; low < high; {
		middle := (low + high) / 2
		switch key := byteorder.LEUint64(c.pairs[16*middle:]); {
		case key == choice:
			return byteorder.LEUint64(c.pairs[16*middle+8:])
		case key < choice:
			low = middle + 1
		default:
			high = middle
		}
	}
	return 0
}

// logs reports whether the log is to get one more record of a trace.
func (c *synChoices) logs(trace uint64) bool {
	if c.trace != trace || c.logged == synMaxLogged {
		return false
	}
	c.logged++
	return true
}

// synChoose takes the next goroutine to run from the heap.
func synChoose() *g {
	s, last, i := &synSched, synSched.last.ptr(), 0
	if synScript.on {
		i = synScripted(last)
	}
	others := synReady.n > 1
	gp := synReady.remove(i)
	if others && (gp != last || s.tired) && synScript.logs(wire.TraceChoices) {
		synRecord(wire.Choice, s.choice, gp.syn.schedule.key)
	}
	if last != nil && gp != last && (!s.tired || !synScript.on) && synScript.logs(wire.TraceSteps) {
		synRecord(wire.Switch, last.goid)
	}
	if synScript.on && last != nil && gp != last {
		synDemote(synReady.remove(synReady.find(last.syn.schedule.key)))
		synReady.push(last)
	}
	s.last = 0
	return gp
}

func synScripted(last *g) int {
	if key := synScript.chosen(synSched.choice); key != 0 {
		if i := synReady.find(key); i >= 0 {
			return i
		}
	}
	if last != nil && !synSched.tired {
		return synReady.find(last.syn.schedule.key)
	}
	return 0
}

// synChooseLag reports whether the next timer is to overtake the goroutines that could run.
func synChooseLag() bool {
	choice := synMix(synSched.choice, wire.Lag)
	lags := choice%(2<<(2*(synTime.stream%4))) == 0
	if synScript.on {
		lags = synScript.chosen(choice) == wire.Lag
	}
	if lags && synScript.logs(wire.TraceChoices) {
		synRecord(wire.Choice, choice, wire.Lag)
	}
	if lags && synScript.logs(wire.TraceSteps) {
		synRecord(wire.Switch, 0)
	}
	return lags
}

// synTraceStep logs an operation that the caller is about to do.
func synTraceStep(op uint8, object uintptr) {
	if gp := getg(); gp.syn.schedule.on && synScript.logs(wire.TraceSteps) {
		var here synTrace
		here.capture()
		synRecord(wire.Step, gp.goid, uint64(op), uint64(object), here.logged())
	}
}
