package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/findings"
	"github.com/go-synchronized/synchronized/vet"
)

// A vetNote is a finding, or one of its related lines, as go vet -json prints it.
type vetNote struct {
	Posn    string
	Message string
	Related []vetNote
}

// A vetFinding is a finding, with the note that it was made from.
type vetFinding struct {
	findings.Finding
	note vetNote
}

// runWithFiles is vet with a report, a baseline or a SARIF file.
func (v *vetArgs) runWithFiles() (int, error) {
	if err := v.files.Open(); err != nil {
		return 0, err
	}
	var out bytes.Buffer
	status, err := v.goVet(&out, "-json")
	if err != nil {
		return 0, err
	}
	found, err := readVetJSON(&out)
	if err != nil {
		return 0, err
	}
	complete := status == exitOK
	var all []findings.Finding
	for _, f := range found {
		all = append(all, f.Finding)
		if !v.files.Accepts(f.ID) {
			f.note.print()
			status = max(status, exitFailure)
		}
	}
	// A report that lacked a package's findings would take them out of the next baseline.
	if !complete {
		fmt.Fprintln(os.Stderr, "synchronized vet: some packages were not checked, so no file was written")
		return status, nil
	}
	checked := sync.OnceValue(v.listPackages)
	for _, sentence := range v.files.Stale(all, func(e findings.Entry) bool {
		return v.runs(e.Kind) && slices.Contains(checked(), strings.TrimSuffix(e.Package, "_test"))
	}) {
		fmt.Fprintln(os.Stderr, "synchronized vet:", sentence)
	}
	return status, v.files.Write("vet", all)
}

// readVetJSON returns the findings in the order of their positions.
func readVetJSON(out *bytes.Buffer) ([]vetFinding, error) {
	var found []vetFinding
	var source findings.Source
	for decoder := json.NewDecoder(out); decoder.More(); {
		var units map[string]map[string][]vetNote
		if err := decoder.Decode(&units); err != nil {
			return nil, fmt.Errorf("reading the output of go vet: %w", err)
		}
		for unit, checks := range units {
			pkg, _, _ := strings.Cut(unit, " ")
			for check, notes := range checks {
				for _, n := range notes {
					found = append(found, n.finding(&source, pkg, check))
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b vetFinding) int {
		return cmp.Or(cmp.Compare(a.Sites[0].File, b.Sites[0].File), cmp.Compare(a.Sites[0].Line, b.Sites[0].Line),
			cmp.Compare(a.note.Posn, b.note.Posn), cmp.Compare(a.Kind, b.Kind))
	})
	return found, nil
}

func (n vetNote) finding(source *findings.Source, pkg, check string) vetFinding {
	f := findings.Finding{Kind: check, Package: pkg, Fails: true, Message: n.Message, Sites: []findings.Site{n.site(pkg)}}
	for _, related := range n.Related {
		site := related.site(pkg)
		site.Note = strings.TrimSpace(related.Message)
		f.Sites = append(f.Sites, site)
	}
	// The related lines are examples, which other edits can change, so the id is the first line's
	// alone. A line with no code has an unused comment, and is known by that.
	first := f.Sites[0]
	_, comments := source.File(first.File).Line(first.Line)
	first.Function = fmt.Sprint(filepath.Base(first.File), comments)
	f.ID = source.ID(check, []findings.Site{first})
	return vetFinding{f, n}
}

var position = regexp.MustCompile(`^(.*?)(?::(\d+))?(?::\d+)?$`)

func (n vetNote) site(pkg string) findings.Site {
	m := position.FindStringSubmatch(n.Posn)
	line, _ := strconv.Atoi(m[2])
	return findings.Site{Package: pkg, File: m[1], Line: line}
}

// print writes n as go vet would.
func (n vetNote) print() {
	dir, _ := os.Getwd()
	dir += string(filepath.Separator)
	fmt.Fprintf(os.Stderr, "%s: %s\n", strings.TrimPrefix(n.Posn, dir), n.Message)
	for _, related := range n.Related {
		fmt.Fprintf(os.Stderr, "%s: \t%s\n", strings.TrimPrefix(related.Posn, dir), strings.TrimSpace(related.Message))
	}
}

// runs reports whether the flags leave the check of that name on.
func (v *vetArgs) runs(check string) bool {
	isOn := func(a *analysis.Analyzer) bool {
		on, _ := strconv.ParseBool(v.values[a.Name])
		return on
	}
	running := slices.DeleteFunc(append(vet.Analyzers(), vet.Guesses()...), func(a *analysis.Analyzer) bool { return !isOn(a) })
	if len(running) == 0 {
		running = slices.DeleteFunc(vet.Analyzers(), func(a *analysis.Analyzer) bool { return v.values[a.Name] != "" })
	}
	return slices.ContainsFunc(running, func(a *analysis.Analyzer) bool { return a.Name == check })
}

// listPackages returns the import paths of the packages that were checked. go vet
// names only those with findings. If go list fails, no entry is called stale.
func (v *vetArgs) listPackages() []string {
	args := []string{"list", "-e", "-find"}
	if tags, ok := v.values["tags"]; ok {
		args = append(args, "-tags="+tags)
	}
	out, _ := exec.Command("go", append(args, v.packages...)...).Output()
	return strings.Fields(string(out))
}
