package names

import (
	"runtime"
	"strings"
)

const module = "github.com/go-synchronized/synchronized"

// A Frame is a line of the user's code.
type Frame struct {
	Function, File string
	Line           int
}

// IsLibrary reports whether the named function is part of this library or of
// the machinery below it, and so of no interest in a report.
func IsLibrary(function string) bool {
	for _, prefix := range [...]string{module + ".", module + "/internal/", module + "/queued.", "runtime."} {
		if strings.HasPrefix(function, prefix) {
			return true
		}
	}
	return false
}

// Frames turns program counters into the frames that are the user's.
func Frames(pcs []uintptr) (user []Frame) {
	for frames, more := runtime.CallersFrames(pcs), len(pcs) > 0; more; {
		var f runtime.Frame
		if f, more = frames.Next(); !IsLibrary(f.Function) {
			user = append(user, Frame{f.Function, f.File, f.Line})
		}
	}
	return user
}

// Caller returns the line that called into the library. It is zero if there is
// none, as when a go statement names one of the library's functions.
func Caller() Frame {
	var pcs [16]uintptr
	if frames := Frames(pcs[:runtime.Callers(2, pcs[:])]); len(frames) > 0 {
		return frames[0]
	}
	return Frame{}
}
