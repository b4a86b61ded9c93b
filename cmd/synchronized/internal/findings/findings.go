// Package findings writes what a subcommand has found for CI to read, and reads
// it back as a baseline. It serves -sync.report, -sync.baseline and -sync.sarif.
package findings

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Finding is one fault. None of its strings may hold an address, a goroutine's
// number, a duration or a test's name, since the files must be the same on every write.
type Finding struct {
	Kind     string // a report's title, or the name of a check
	ID       string // from [Source.ID]
	Package  string
	Fails    bool // unless the baseline accepts it
	Possible bool
	Message  string
	Sites    []Site // the first is where an editor should show the finding
}

// A Site is a line of source that takes part in a finding.
type Site struct {
	Package  string // the import path of the file's directory
	Function string // as in a stack trace; needed only if the file may be unreadable
	File     string // absolute
	Line     int
	Note     string // what happens there
}

// Files are the files that the flags name. The zero value has none.
type Files struct {
	report, baseline, sarif string

	root     string
	accepted map[string]Entry
}

// Help describes the flags.
const Help = `  -sync.report=FILE    write the findings as JSON, one to a line
  -sync.baseline=FILE  accept the findings in a file that -sync.report wrote
  -sync.sarif=FILE     write the findings as SARIF 2.1.0
`

// Flags defines the three flags in set.
func (fs *Files) Flags(set *flag.FlagSet) {
	FileFlag(set, "sync.report", &fs.report)
	FileFlag(set, "sync.baseline", &fs.baseline)
	FileFlag(set, "sync.sarif", &fs.sarif)
}

// FileFlag defines a flag whose value is a file's name.
func FileFlag(set *flag.FlagSet, name string, file *string) {
	set.Func(name, "", func(value string) error {
		if value == "" {
			return errors.New("want a file's name")
		}
		*file = value
		return nil
	})
}

// Given reports whether any of the flags was given.
func (fs *Files) Given() bool { return cmp.Or(fs.report, fs.baseline, fs.sarif) != "" }

// Open reads the baseline and makes sure that the other files can be written, so
// that a mistake shows before the work and not after it.
func (fs *Files) Open() error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	fs.root = cmp.Or(above(dir, ".git"), above(dir, "go.work"), above(dir, "go.mod"), dir)
	if fs.baseline != "" {
		fs.accepted, err = readBaseline(fs.baseline)
		if err != nil {
			return err
		}
	}
	if err := errors.Join(Touch("-sync.report", fs.report), Touch("-sync.sarif", fs.sarif)); err != nil {
		return err
	}
	if sameFile(fs.sarif, fs.baseline) || sameFile(fs.sarif, fs.report) {
		return fmt.Errorf("-sync.sarif: %s is named by another flag too, and would be overwritten", fs.sarif)
	}
	return nil
}

// above returns the nearest directory, from dir upwards, that has an entry called name.
func above(dir, name string) string {
	for {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// Touch makes sure that the file that a flag names, if any, can be written. It
// leaves the file's text as it is.
func Touch(flag, file string) error {
	if file == "" {
		return nil
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return f.Close()
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

// Write writes the report and the SARIF file, if the flags ask for them. It must
// be given the accepted findings too, so that the report can be the next baseline.
// Of findings with one id, the same one is kept whatever their order.
func (fs *Files) Write(subcommand string, all []Finding) error {
	all = slices.Clone(all)
	slices.SortFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Package, b.Package), cmp.Compare(fs.text(a), fs.text(b)))
	})
	all = slices.CompactFunc(all, func(a, b Finding) bool { return a.ID == b.ID })
	return errors.Join(fs.writeReport(all), fs.writeSARIF(subcommand, all))
}

// relative names a site's file in the same way on every machine: from the root of
// the repository, or else by its package.
func (fs *Files) relative(s Site) (name string, inRoot bool) {
	name, err := filepath.Rel(fs.root, s.File)
	if err != nil || !filepath.IsLocal(name) {
		return path.Join(s.Package, filepath.Base(s.File)), false
	}
	return filepath.ToSlash(name), true
}

// portable takes the root out of the paths in text.
func (fs *Files) portable(text string) string {
	return strings.ReplaceAll(text, fs.root+string(filepath.Separator), "")
}

func (fs *Files) text(f Finding) string {
	lines := []string{f.Message}
	for _, s := range f.Sites {
		name, _ := fs.relative(s)
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", name, s.Line, s.Note), ": "))
	}
	return fs.portable(strings.Join(lines, "\n"))
}
