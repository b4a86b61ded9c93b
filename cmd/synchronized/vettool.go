package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/go-synchronized/synchronized/vet"
)

// gcPercent trades a little time for a lower peak. Most of the heap is a package's syntax
// and types, which stay live, so the default would let a large package's heap double.
const gcPercent = 60

// serveGoVet takes over the process if args are ones that go vet gives its tool.
func serveGoVet(args []string) {
	if len(args) == 0 {
		return
	}
	unit := args[len(args)-1]
	switch {
	case args[0] == "-flags":
		unitchecker.Main(append(vet.Analyzers(), vet.Guesses()...)...)
	case strings.HasSuffix(unit, ".cfg") && (len(args) == 1 || strings.HasPrefix(args[0], "-")):
		// A guess is there only if a flag names it, since all that are there run by default.
		guesses := slices.DeleteFunc(vet.Guesses(), func(a *analysis.Analyzer) bool {
			return !slices.ContainsFunc(args, func(arg string) bool {
				name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
				return name == a.Name
			})
		})
		checks := append(vet.Analyzers(), guesses...)
		if isDependency(unit) {
			for i, check := range checks {
				checks[i] = factsOnly(check)
			}
		} else if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(gcPercent)
		}
		unitchecker.Main(checks...)
	case args[0] == "-V=full":
		os.Exit(printBuildID())
	}
}

// isDependency reports whether go vet wants only the facts of the package that a
// file describes. If the file can't be read, unitchecker will say so.
func isDependency(unit string) bool {
	var config unitchecker.Config
	text, err := os.ReadFile(unit)
	return err == nil && json.Unmarshal(text, &config) == nil && config.VetxOnly
}

// factsOnly returns a stand-in for check that runs just the analyzers which export
// facts for it. unitchecker would run the whole check, and discard its findings.
func factsOnly(check *analysis.Analyzer) *analysis.Analyzer {
	standIn := &analysis.Analyzer{Name: check.Name, Doc: check.Doc, Run: func(*analysis.Pass) (any, error) { return nil, nil }}
	for queue := slices.Clone(check.Requires); len(queue) > 0; queue = queue[1:] {
		if a := queue[0]; len(a.FactTypes) == 0 {
			queue = append(queue, a.Requires...)
		} else if !slices.Contains(standIn.Requires, a) {
			standIn.Requires = append(standIn.Requires, a)
		}
	}
	return standIn
}

// printBuildID gives go vet the key for its cache. unitchecker's own answer
// starts with this program's path, which go vet can't parse if it has a space.
func printBuildID() int {
	self, err := os.Executable()
	var program []byte
	if err == nil {
		program, err = os.ReadFile(self)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "synchronized vet:", err)
		return exitFailure
	}
	fmt.Printf("synchronized version devel buildID=%x\n", sha256.Sum256(program))
	return exitOK
}
