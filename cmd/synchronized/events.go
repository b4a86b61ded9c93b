package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// A lineWriter sends on each line that is written to it.
type lineWriter struct {
	to      chan []byte
	partial []byte
}

func (w *lineWriter) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		w.partial = append(w.partial, line...)
		if bytes.HasSuffix(line, []byte("\n")) {
			w.to <- w.partial
			w.partial = nil
		}
	}
	return len(text), nil
}

// An event is a line of the output of go test -json.
type event struct {
	Time    time.Time `json:",omitzero"`
	Action  string
	Package string
	Test    string   `json:",omitempty"`
	Output  string   `json:",omitempty"`
	Elapsed *float64 `json:",omitempty"`
}

// verdictOn returns the package of which a line of go test -json says how it did, or "".
func verdictOn(line []byte) (pkg string) {
	var e event
	if json.Unmarshal(line, &e) != nil || e.Test != "" || e.Action != "pass" && e.Action != "fail" && !strings.HasPrefix(e.Output, "ok  \t"+e.Package) {
		return ""
	}
	return e.Package
}

// amend returns such a line as it should be. The go command doesn't know of our
// reports, so it says that a package passed when one of them fails it. Each such
// report becomes a failed run of the test that led to it.
func (t *tally) amend(line []byte) []byte {
	var e event
	_ = json.Unmarshal(line, &e) // verdictOn has read it.
	rest, saysOK := strings.CutPrefix(e.Output, "ok  \t"+e.Package)
	var events []event
	fail := func(test, text string) {
		test = cmp.Or(test, "synchronized")
		events = append(events, event{e.Time, "run", e.Package, test, "", nil})
		for line := range strings.Lines(text + "--- FAIL: " + test + " (0.00s)\n") {
			events = append(events, event{e.Time, "output", e.Package, test, line, nil})
		}
		events = append(events, event{e.Time, "fail", e.Package, test, "", new(0.0)})
	}
	for _, f := range t.fresh() {
		if i := slices.IndexFunc(f.seen, func(s sighting) bool { return s.pkg == e.Package }); i >= 0 && t.failsOn(f) {
			fail(f.seen[i].test(), f.text())
		}
	}
	if gap := t.gapIn(e.Package); gap != "" && e.Action != "fail" {
		fail("", gap+"\n")
	}
	switch {
	case len(events) == 0:
		return line
	case saysOK:
		events, e.Output = nil, "FAIL\t"+e.Package+rest
	default:
		e.Action = "fail"
	}
	var text bytes.Buffer
	for _, e := range append(events, e) {
		_ = json.NewEncoder(&text).Encode(e) // Nothing in an event can fail it.
	}
	return text.Bytes()
}
