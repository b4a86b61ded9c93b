package stack

import (
	"strconv"
	"strings"
)

// A Goroutine is one entry of a goroutine dump.
type Goroutine struct {
	// State is the call into this library that the goroutine is in, such as
	// "Monitor.Wait", or else the runtime's word, such as "chan send".
	State string
	// Frames are the user's, innermost first. The go statement is the last.
	Frames []Frame
}

const createdBy = "created by "

func status(header string) string {
	_, word, _ := strings.Cut(header, "[")
	for _, end := range [...]string{"]", ",", " labels:"} {
		word, _, _ = strings.Cut(word, end)
	}
	return word
}

// split indexes the entries of runtime.Stack's text by goroutine.
func split(dump string) map[uint64]string {
	entries := map[uint64]string{}
	for entry := range strings.SplitSeq(dump, "\n\n") {
		if rest, ok := strings.CutPrefix(entry, "goroutine "); ok {
			number, _, _ := strings.Cut(rest, " ")
			if id, err := strconv.ParseUint(number, 10, 64); err == nil {
				entries[id] = entry
			}
		}
	}
	return entries
}

// parse reads one entry, and skips the lines that it doesn't understand.
func parse(entry string) (g Goroutine) {
	header, body, _ := strings.Cut(entry, "\n")
	g.State = strings.Replace(status(header), " (leaked)", "", 1)
	var call string
	inCall := false
	for line := range strings.SplitSeq(body, "\n") {
		if strings.HasPrefix(line, "[originating from") {
			break // GODEBUG=tracebackancestors goes on with other goroutines.
		}
		place, isPlace := strings.CutPrefix(line, "\t")
		if !isPlace {
			call = line
			continue
		}
		function, created := functionOf(call)
		f := frameAt(place)
		switch f.Function, call = function, ""; {
		case isUsers(f):
			if created {
				f.Function = createdBy + function
			}
			g.Frames = append(g.Frames, f)
		case len(g.Frames) == 0 && !created && !inCall:
			name, ours := strings.CutPrefix(function, module+".")
			name = plainName.Replace(name)
			if ours && exported(name) {
				g.State, inCall = name, true
			}
		}
	}
	g.Frames = fromUsersLine(g.Frames)
	return g
}

var plainName = strings.NewReplacer("(*", "", ")", "", "[...]", "")

func exported(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if part == "" || part[0] < 'A' || part[0] > 'Z' {
			return false
		}
	}
	return true
}

// functionOf reads "main.f(0x1, {0x2})" or "created by main.f in goroutine 1".
func functionOf(call string) (function string, created bool) {
	call, created = strings.CutPrefix(call, createdBy)
	if created {
		function, _, _ = strings.Cut(call, " in goroutine ")
		return function, true
	}
	return call[:max(strings.LastIndexByte(call, '('), 0)], false
}

// frameAt reads "/src/main.go:12 +0x1d". A path may have spaces and colons.
func frameAt(place string) (f Frame) {
	colon := strings.LastIndexByte(place, ':')
	if colon < 0 {
		return Frame{File: place}
	}
	line, _, _ := strings.Cut(place[colon+1:], " ")
	f.File = place[:colon]
	f.Line, _ = strconv.Atoi(line)
	return f
}
