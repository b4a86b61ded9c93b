package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/go-synchronized/synchronized/vet"
)

const vetHelp = `Usage: synchronized vet [flags] [packages]

Vet finds lock bugs in the packages' source, whether they use package
synchronized or package sync. It runs these checks:

  -relock          a lock taken again by its holder
  -lockorder       locks taken in orders that form a cycle
  -heldwait        a wait, under a lock, for code that needs that lock
  -unreleased      a return that keeps a lock which other paths release
  -badunlock       an unlock of the wrong kind, a second one, or defer mu.Lock()
  -guarded         a field commented "guarded by mu", used without that lock
  -monitorwait     a monitor's Wait outside a loop, or on the wrong monitor
  -lockidentity    Do on a value with no identity, or on a private copy
  -lockembedding   Do on a struct and on one that embeds it; a hidden Do method
  -clustercontext  a goroutine that locks a cluster key with its holder's context

These are guesses, and run only when their flags are given:

  -mostlyguarded   a field used under one lock nearly everywhere but here
  -heldcall        a blocking send, or an unknown callback, under a lock
  -lostsignal      a Signal after a change made without the condition's lock

Give checks' flags to run only those, or add =false to leave one out. The other
flags are those of 'go vet', such as -tags, -json and -fix.

A comment //synchronized:ignore silences the line that it ends, or the next
line if it stands alone.

The exit status is 0 if there are no findings, 1 if there are any or a package
doesn't compile, and 2 for a bad flag.
`

// runVet leaves loading, build flags and caching to go vet, which runs this
// program again on each package.
func runVet(args []string) int {
	if slices.ContainsFunc(args, isHelpFlag) {
		fmt.Print(vetHelp)
		return exitOK
	}
	self, err := os.Executable()
	if err == nil {
		// The go command takes -C only as its first flag.
		n := 0
		if len(args) > 0 {
			if name, _, words, known := cutFlag(args); known && name == "C" {
				n = words
			}
		}
		cmd := exec.Command("go", slices.Concat([]string{"vet"}, args[:n], []string{"-vettool=" + self}, args[n:])...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		err = cmd.Run()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode()
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "synchronized vet:", err)
		return exitFailure
	}
	return exitOK
}

// serveGoVet takes over the process if args are ones that go vet gives its tool.
func serveGoVet(args []string) {
	if len(args) == 0 {
		return
	}
	hasUnit := strings.HasSuffix(args[len(args)-1], ".cfg") && (len(args) == 1 || strings.HasPrefix(args[0], "-"))
	switch {
	case args[0] == "-flags":
		unitchecker.Main(append(vet.Analyzers(), vet.Guesses()...)...)
	case hasUnit:
		// A guess is there only if a flag names it, since all that are there run by default.
		guesses := slices.DeleteFunc(vet.Guesses(), func(a *analysis.Analyzer) bool {
			return !slices.ContainsFunc(args, func(arg string) bool {
				name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
				return name == a.Name
			})
		})
		unitchecker.Main(append(vet.Analyzers(), guesses...)...)
	case args[0] == "-V=full":
		os.Exit(printBuildID())
	}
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
