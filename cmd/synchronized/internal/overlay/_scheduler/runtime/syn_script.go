package runtime

// To tell the story of a failure, the command has the seed's choices logged, and then runs
// scripts that keep ever fewer of them. Under a script, priorities only keep the goroutines in
// the order in which they came. Where the script says nothing, the holder goes on until it blocks
// or has used up its slice, and then the goroutine that has waited longest runs.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/byteorder"
	"unsafe"
)

// synMaxTraced bounds the records of a trace, and so the choices of a script.
const synMaxTraced = 1 << 20

var synScript synChoices

type synChoices struct {
	on bool
	// pairs has two 64-bit numbers for each choice: its name, by which they are sorted, and
	// the key of the goroutine that is chosen, or wire.Lag.
	pairs []byte
}

// synTracing says what the command wants logged: nothing, the choices or the steps.
var synTracing struct {
	kind    uint64
	records int
}

func synStartScript() {
	synTracing.kind = synEnv(wire.EnvTrace)
	if file := gogetenv(wire.EnvScript); file != "" {
		const size = 16 * synMaxTraced
		synScript.on, synScript.pairs = true, synReadFile(synPath(file), unsafe.Slice((*byte)(synMap(size)), size))
	}
}

// chosen returns what the script says of a choice, or 0.
func (c *synChoices) chosen(choice uint64) uint64 {
	for low, high := 0, len(c.pairs)/16; low < high; {
		middle := (low + high) / 2
		switch name := byteorder.LEUint64(c.pairs[16*middle:]); {
		case name == choice:
			return byteorder.LEUint64(c.pairs[16*middle+8:])
		case name < choice:
			low = middle + 1
		default:
			high = middle
		}
	}
	return 0
}

// synChoose takes the next holder from the heap.
func synChoose() *g {
	s, last, i := &synSched, synSched.last.ptr(), 0
	if synScript.on {
		i = synScripted(last)
	}
	hadRivals := synReady.n > 1
	gp := synReady.remove(i)
	// A script needn't say that a goroutine goes on within its slice, or that the only one runs.
	if hadRivals && (gp != last || s.lastSpent) {
		synTraceChoice(s.choice, gp.syn.schedule.key)
	}
	switched := last != nil && gp != last
	if switched && (!s.lastSpent || !synScript.on) {
		synTraceSwitch(last.goid)
	}
	if switched && synScript.on { // The goroutine that is held back goes to the end of the line.
		synReady.remove(synReady.find(last.syn.schedule.key))
		synDemote(last)
		synReady.push(last)
	}
	s.last = 0
	return gp
}

// synScripted returns the index in the heap of the goroutine that is to run under the script.
// The goroutine that the script names may not be runnable, if an earlier choice has been left out.
func synScripted(last *g) int {
	if key := synScript.chosen(synSched.choice); key != 0 {
		if i := synReady.find(key); i >= 0 {
			return i
		}
	}
	if last != nil && !synSched.lastSpent {
		return synReady.find(last.syn.schedule.key)
	}
	return 0
}

// synChooseLag decides whether the next timer overtakes the goroutines that could run. Depending
// on the seed, a timer does so at one chance in 2, 8, 32 or 128.
func synChooseLag() bool {
	choice := synMix(synSched.choice, wire.Lag)
	overtakes := choice%(2<<(2*(synTime.key%4))) == 0
	if synScript.on {
		overtakes = synScript.chosen(choice) == wire.Lag
	}
	if overtakes {
		synTraceChoice(choice, wire.Lag)
		synTraceSwitch(0)
	}
	return overtakes
}

// synTraces reports whether the log takes another record of this kind of trace.
func synTraces(kind uint64) bool { return synTracing.kind == kind && synTracing.records < synMaxTraced }

func synTraceChoice(choice, chosen uint64) {
	if synTraces(wire.TraceChoices) {
		synTracing.records++
		synRecord(wire.Choice, choice, chosen)
	}
}

// synTraceSwitch logs that a goroutine is held back, or with 0 that a timer overtakes.
func synTraceSwitch(goid uint64) {
	if synTraces(wire.TraceSteps) {
		synTracing.records++
		synRecord(wire.Switch, goid)
	}
}

// synTraceStep logs an operation that the caller is about to do.
func synTraceStep(op uint8, object uintptr) {
	if gp := getg(); gp.syn.schedule.on && synTraces(wire.TraceSteps) {
		synTracing.records++
		var here synTrace
		here.capture()
		synRecord(wire.Step, gp.goid, uint64(op), uint64(object), here.logged())
	}
}
