package findings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// An Entry is a line of the file that -sync.report writes and -sync.baseline
// reads. Only the id decides what is accepted. The first version of the file also
// had the fields "test", "count" and "seed". They vary from run to run, and are passed over.
type Entry struct {
	Kind     string `json:"kind"`
	Package  string `json:"package"`
	Fails    bool   `json:"fails"`
	ID       string `json:"id"`
	Possible bool   `json:"possible,omitempty"`
	Accepted bool   `json:"accepted,omitempty"`
	Text     string `json:"text"`
}

func readBaseline(file string) (map[string]Entry, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading the baseline: %w; -sync.report writes one", err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("the baseline %s is not UTF-8; save it in that encoding", file)
	}
	entries := map[string]Entry{}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var e Entry
		err := json.Unmarshal([]byte(line), &e)
		e.ID = strings.ToLower(strings.TrimSpace(e.ID))
		if err == nil && e.ID == "" {
			err = errors.New("there is no id")
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w; a baseline has one report to a line, as -sync.report writes them", file, i+1, err)
		}
		entries[e.ID] = e
	}
	return entries, nil
}

// Accepts reports whether the baseline has this id.
func (fs *Files) Accepts(id string) bool {
	_, ok := fs.accepted[id]
	return ok
}

// Baseline returns the baseline's entries, in the order of their ids.
func (fs *Files) Baseline() []Entry {
	return slices.SortedFunc(maps.Values(fs.accepted), func(a, b Entry) int { return strings.Compare(a.ID, b.ID) })
}

// Stale returns a sentence for each entry of the baseline that is not among all.
// covered says whether the run could have found an entry: one about a package
// that was not checked is not stale.
func (fs *Files) Stale(all []Finding, covered func(Entry) bool) (sentences []string) {
	found := map[string]bool{}
	for _, f := range all {
		found[f.ID] = true
	}
	for _, e := range fs.Baseline() {
		if !found[e.ID] && covered(e) {
			sentences = append(sentences, fmt.Sprintf("%s has a stale entry, which this run didn't find: %s (%s, in %s)", fs.baseline, e.ID, e.Kind, e.Package))
		}
	}
	return sentences
}

func (fs *Files) writeReport(all []Finding) error {
	if fs.report == "" {
		return nil
	}
	// A baseline that is renewed must come out as it was first written.
	renewing := sameFile(fs.report, fs.baseline)
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	for _, f := range all {
		accepted := fs.Accepts(f.ID) && !renewing
		err := lines.Encode(Entry{
			Kind: f.Kind, Package: f.Package, Fails: f.Fails && !accepted, ID: f.ID,
			Possible: f.Possible, Accepted: accepted, Text: fs.text(f),
		})
		if err != nil {
			return err
		}
	}
	return os.WriteFile(fs.report, text.Bytes(), 0o666)
}
