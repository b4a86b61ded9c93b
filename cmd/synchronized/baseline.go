package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/internal/diag/report"
)

// An entry is a line of the file that -sync.report writes and -sync.baseline reads.
type entry struct {
	Kind     string  `json:"kind"`
	Package  string  `json:"package"`
	Test     string  `json:"test"`
	Fails    bool    `json:"fails"`
	ID       string  `json:"id"`
	Count    int     `json:"count"`
	Possible bool    `json:"possible,omitempty"`
	Accepted bool    `json:"accepted,omitempty"`
	Seed     *uint64 `json:"seed,omitempty"`
	Text     string  `json:"text"`
}

// A baseline is the reports that are accepted.
type baseline struct {
	ids         map[string]bool
	hasDeadlock bool
}

func readBaseline(file string) (b baseline, err error) {
	if file == "" {
		return b, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return b, fmt.Errorf("reading the baseline: %w; -sync.report writes one", err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return b, fmt.Errorf("the baseline %s is not UTF-8; save it in that encoding", file)
	}
	b.ids = map[string]bool{}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var e entry
		if err = json.Unmarshal([]byte(line), &e); err == nil && e.ID == "" {
			err = errors.New("there is no id")
		}
		if err != nil {
			return b, fmt.Errorf("%s:%d: %w; a baseline has one report to a line, as -sync.report writes them", file, i+1, err)
		}
		b.ids[strings.ToLower(strings.TrimSpace(e.ID))] = true
		b.hasDeadlock = b.hasDeadlock || e.Kind == report.Titles[report.Deadlock]
	}
	return b, nil
}

// touch makes sure that the file that a flag names, if any, can be written. It
// leaves its text as it is.
func touch(flag, file string) error {
	if file == "" {
		return nil
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return f.Close()
}

// writeReport writes the accepted faults too, so that the file can be the next baseline.
func (r *run) writeReport(found *findings, earlier []*fault) error {
	if r.report == "" {
		return nil
	}
	faults := append(found.standing(), earlier...)
	slices.SortStableFunc(faults, func(a, b *fault) int { return strings.Compare(a.id, b.id) })
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	for _, f := range slices.CompactFunc(faults, func(a, b *fault) bool { return a.id == b.id }) {
		first := f.seen[0]
		e := entry{
			Kind: report.Titles[first.Kind], Package: first.pkg, Test: first.Test, Fails: found.failsOn(f), ID: f.id,
			Count: len(f.seen), Possible: first.Possible, Accepted: f.accepted, Text: first.Text,
		}
		if r.shake > 0 && !f.accepted {
			e.Seed = &found.seed
		}
		if err := lines.Encode(e); err != nil {
			return err
		}
	}
	return os.WriteFile(r.report, text.Bytes(), 0o666)
}
