package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/go-synchronized/synchronized/vet"
)

const vetHelp = `Usage: synchronized vet [flags] [packages]

Vet finds lock bugs in the packages' source, whether they use package
synchronized or package sync. It runs these checks:

  -guarded        a field commented "guarded by mu", used without that lock
  -unreleased     a return that keeps a lock which other paths release
  -monitorwait    a monitor's Wait outside a loop, or on the wrong monitor
  -lockidentity   Do on a value with no identity, or on a private copy

Give a check's flag to run only that one, or add =false to leave it out. The
other flags are those of 'go vet', such as -tags and -json.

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
	case hasUnit || args[0] == "-flags":
		unitchecker.Main(vet.Analyzers()...)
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
