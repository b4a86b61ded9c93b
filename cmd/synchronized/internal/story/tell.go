package story

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

var opNames = map[uint64]string{
	wire.OpLock: "Lock", wire.OpRLock: "RLock", wire.OpTryLock: "TryLock", wire.OpUnlock: "Unlock", wire.OpRUnlock: "RUnlock",
	wire.OpCondWait: "Cond.Wait", wire.OpSignal: "signal", wire.OpAdd: "WaitGroup.Add", wire.OpDone: "WaitGroup.Done",
	wire.OpGroupWait: "WaitGroup.Wait", wire.OpOnce: "Once.Do", wire.OpMap: "sync.Map", wire.OpSend: "send", wire.OpTrySend: "try to send",
	wire.OpReceive: "receive", wire.OpTryReceive: "try to receive", wire.OpClose: "close", wire.OpSelect: "select",
	wire.OpLoad: "atomic load", wire.OpAtomic: "atomic write", wire.OpGo: "go", wire.OpYield: "Gosched",
	wire.OpClock: "clock", wire.OpSleep: "Sleep",
}

// waitOps are the operations in which a goroutine may block.
var waitOps = []uint64{
	wire.OpLock, wire.OpRLock, wire.OpCondWait, wire.OpGroupWait, wire.OpOnce, wire.OpSend, wire.OpReceive, wire.OpSelect, wire.OpSleep,
}

const (
	context  = 3  // lines that are shown on each side of one that matters
	maxNoted = 12 // lines that matter, counted from the end
	whole    = 30 // a story of so many lines is told in full
)

// A line is a step as it is told.
type line struct {
	judge.Step
	unheard bool // a signal or a send that nobody was waiting for
	notes   []string
	vital   bool // it is shown however many lines matter
}

// Tell returns the steps of a run that matter. stuck are the goroutines that can never wake,
// and source gives the place and the code of a frame.
func Tell(steps []judge.Step, stuck []uint64, source func(judge.Frame) (place, code string)) (text string, switches int) {
	lines, switches := linesOf(steps)
	if !slices.ContainsFunc(lines, func(l *line) bool { return l.Goroutine != lines[0].Goroutine }) {
		return "", 0 // One goroutine makes no story.
	}
	noteStuck(lines, stuck)
	shown := choose(lines)

	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	last, goroutine := -1, uint64(0)
	for i, l := range lines {
		if !shown[i] {
			continue
		}
		if skipped := i - last - 1; skipped > 0 {
			fmt.Fprintf(w, "\t\t(%s)\t\t\n", judge.Count(skipped, "more step"))
			goroutine = 0
		}
		who := ""
		if l.Goroutine != goroutine {
			who = fmt.Sprint("goroutine ", l.Goroutine)
		}
		place, code := source(l.Line)
		if l.notes != nil {
			code += "   <- " + strings.Join(l.notes, "; ")
		}
		fmt.Fprintf(w, "\t%s\t%s\t%s\t%s\n", who, opNames[l.Op], place, strings.Join(strings.Split(code, "\t"), " "))
		last, goroutine = i, l.Goroutine
	}
	if skipped := len(lines) - last - 1; skipped > 0 {
		fmt.Fprintf(w, "\t\t(%s)\t\t\n", judge.Count(skipped, "more step"))
	}
	_ = w.Flush() // A Builder doesn't fail.
	for row := range strings.Lines(b.String()) {
		text += strings.TrimRight(row, " \n") + "\n"
	}
	return text, switches
}

// linesOf makes notes of the switches, and one line of a repeated step.
func linesOf(steps []judge.Step) (lines []*line, switches int) {
	latest, held := map[uint64]*line{}, map[uint64]bool{}
	overtaken := false
	for _, s := range steps {
		before := latest[s.Goroutine]
		switch {
		case s.Op == wire.OpNone && s.Goroutine == 0:
			switches, overtaken = switches+1, true
		case s.Op == wire.OpNone:
			switches, held[s.Goroutine] = switches+1, true
			if before != nil {
				before.note("held back after this")
			}
		case s.Op == wire.OpSignalUnheard || s.Op == wire.OpSendUnheard:
			if before != nil {
				before.unheard, before.Object = true, s.Object
			}
		case s.Op == wire.OpUnlock && before != nil && before.Op == wire.OpCondWait && !held[s.Goroutine]:
		case s.Line.File == "" || s.Line.Standard && !held[s.Goroutine]:
		case before != nil && before == lines[len(lines)-1] && before.Op == s.Op && before.Line == s.Line && !held[s.Goroutine]:
		default:
			l := &line{Step: s}
			if held[s.Goroutine] {
				l.note("goes on only now")
			}
			if overtaken {
				l.note("a timer has just overtaken")
			}
			lines, latest[s.Goroutine] = append(lines, l), l
			held[s.Goroutine], overtaken = false, false
		}
	}
	return lines, switches
}

func (l *line) note(text string) {
	if !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}

// noteStuck marks the wait from which each goroutine never wakes, and a signal that came too early for it.
func noteStuck(lines []*line, stuck []uint64) {
	places := map[judge.Frame]bool{}
	for _, goroutine := range stuck {
		last := lastIndex(lines, func(l *line) bool { return l.Goroutine == goroutine })
		at := lastIndex(lines, func(l *line) bool { return l.Goroutine == goroutine && slices.Contains(waitOps, l.Op) })
		// A Cond's Wait takes more steps as it releases its lock. Any other wait that has steps after
		// it has returned, and the goroutine is stuck in code that has no points.
		if at < 0 || at != last && lines[at].Op != wire.OpCondWait || places[lines[at].Line] {
			continue
		}
		wait := lines[at]
		places[wait.Line], wait.vital = true, true
		wait.note("never returns")
		early := lastIndex(lines[:at], func(l *line) bool {
			wakes := l.Op == wire.OpSignal || l.unheard
			return wakes && (l.Object == wait.Object || wait.Op == wire.OpSelect && l.Op != wire.OpSignal)
		})
		if early >= 0 {
			lines[early].vital = true
			lines[early].note(fmt.Sprintf("too early: goroutine %d is not waiting yet, so this wake-up is lost", goroutine))
		}
	}
}

func lastIndex(lines []*line, match func(*line) bool) int {
	for i, l := range slices.Backward(lines) {
		if match(l) {
			return i
		}
	}
	return -1
}

// choose says which lines are shown: those with notes, and their neighbours. The last lines
// show how a test came to fail, but after a hang they are only those of tickers and the like.
func choose(lines []*line) []bool {
	shown, noted := make([]bool, len(lines)), 0
	hung := slices.ContainsFunc(lines, func(l *line) bool { return l.vital })
	for i, l := range slices.Backward(lines) {
		if l.notes != nil {
			noted++
		}
		if len(lines) <= whole || l.vital || l.notes != nil && noted <= maxNoted || i == len(lines)-1 && !hung {
			for j := max(i-context, 0); j <= min(i+context, len(lines)-1); j++ {
				shown[j] = true
			}
		}
	}
	return shown
}
