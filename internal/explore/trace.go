//go:build explore

package explore

import (
	"fmt"
	"path"
	"runtime"
	"strings"
	"unsafe"
)

// A trace is the steps of a replay since its last call of Run, in words. A nil
// one records nothing.
type trace struct {
	lines []string
	names map[unsafe.Pointer]int // addresses, numbered as they appear
}

const maxLines = 150

func newTrace() *trace { return &trace{names: map[unsafe.Pointer]int{}} }

func (tr *trace) restart() {
	if tr != nil {
		tr.lines = nil
	}
}

// add records that t did something, with v at w unless w is nil.
func (tr *trace) add(t *task, did string, w *Word, v Value) {
	if tr != nil {
		tr.lines = append(tr.lines, tr.line(t, did, w, v))
	}
}

func (tr *trace) line(t *task, did string, w *Word, v Value) string {
	if w != nil && v.P != nil {
		did += fmt.Sprintf(" @%d = &@%d", tr.name(unsafe.Pointer(w)), tr.name(v.P))
	} else if w != nil {
		did += fmt.Sprintf(" @%d = %#x", tr.name(unsafe.Pointer(w)), v.N)
	}
	if t != current.running {
		return fmt.Sprintf("%-6v %s", t, did)
	}
	return fmt.Sprintf("%-6v %-30s %s", t, did, source(t))
}

func (tr *trace) name(p unsafe.Pointer) int {
	if tr.names[p] == 0 {
		tr.names[p] = len(tr.names) + 1
	}
	return tr.names[p]
}

// source returns the innermost few lines of the engine or the scenario.
func source(t *task) string {
	var pcs [32]uintptr
	var lines []string
	if t.at != nil {
		lines = append(lines, t.at.source)
	}
	for frames, more := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs[:])]), true; more && len(lines) < 3; {
		var f runtime.Frame
		f, more = frames.Next()
		switch pkg, _, _ := strings.Cut(path.Base(f.Function), "."); pkg {
		case "explore", "sys", "iter", "runtime":
		default:
			lines = append(lines, fmt.Sprintf("%s:%d", path.Base(f.File), f.Line))
		}
	}
	return strings.Join(lines, " < ")
}

func (tr *trace) String() string {
	if tr == nil {
		return ""
	}
	if extra := len(tr.lines) - maxLines; extra > 0 {
		return fmt.Sprintf("(%d earlier steps)\n%s", extra, strings.Join(tr.lines[extra:], "\n"))
	}
	return strings.Join(tr.lines, "\n")
}
