package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/findings"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/toolchain"
)

const vetHelp = `Usage: synchronized vet [flags] [packages]

Vet finds lock bugs in the packages' source, whether they use package
synchronized or package sync. It runs these checks:

  -relock          a lock taken again by its holder
  -lockorder       locks taken in orders that form a cycle
  -heldwait        a wait, under a lock, for code that needs that lock
  -lostsignal      a way for a Cond's waiter to miss its wake-up
  -unreleased      a return that keeps a lock which other paths release
  -badunlock       an unlock of the wrong kind, a second one, or defer mu.Lock()
  -mostlyguarded   a field used without the lock that other code holds for it
  -guarded         a field or a helper used without the lock that its comment names
  -monitorwait     a monitor's Wait outside a loop, or on the wrong monitor
  -lockidentity    Do on a value that it refuses, or on a private copy
  -lockembedding   an embedding that splits a monitor, hides a Do or drops JSON fields
  -unusedignore    an ignore comment that silences nothing

These are guesses, and run only when their flags are given:

  -heldcall        a blocking send, or an unknown callback, under a lock
  -maybeguarded    a field used without its usual lock, where the code may know that it is alone

Give checks' flags to run only those, or add =false to leave one out.

` + findings.Help + `
The other flags are those of 'go vet', such as -tags, -json and -fix.

A comment //synchronized:ignore silences the line that it ends, or the next
line if it stands alone. Follow it with a check's name to silence only that.

The exit status is 0 if there are no findings, 1 if there are any or a package
doesn't compile, and 2 for a bad flag.
`

// vetArgs is a command line for vet.
type vetArgs struct {
	dir      string
	files    findings.Files
	flags    []string          // for go vet
	values   map[string]string // of those flags
	packages []string
}

func parseVetArgs(args []string) (*vetArgs, error) {
	v := &vetArgs{values: map[string]string{}}
	var own []string
	for len(args) > 0 {
		name, value, words, known := cutFlag(args)
		if name == "c" && !strings.Contains(args[0], "=") {
			words = min(2, len(args)) // Unlike go test's, it has a value.
		}
		words = max(words, 1)
		switch {
		case name == "":
			v.packages = append(v.packages, args[0])
		case name == "C" && known:
			v.dir = value
		case strings.HasPrefix(name, optionPrefix):
			own = append(own, args[:words]...)
		default:
			v.flags, v.values[name] = append(v.flags, args[:words]...), value
		}
		args = args[words:]
	}
	set := flag.NewFlagSet("vet", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	v.files.Flags(set)
	if err := set.Parse(own); err != nil {
		return nil, err
	}
	for _, name := range []string{"json", "fix", "diff", "c", "n"} {
		if _, given := v.values[name]; given && v.files.Given() {
			return nil, fmt.Errorf("-%s can't be used with -sync.report, -sync.baseline or -sync.sarif", name)
		}
	}
	return v, nil
}

// runVet leaves loading, build flags and caching to go vet, which runs this
// program again on each package.
func runVet(args []string) int {
	if slices.ContainsFunc(args, isHelpFlag) {
		fmt.Print(vetHelp)
		return exitOK
	}
	v, err := parseVetArgs(args)
	if err != nil {
		return usageError("vet", err)
	}
	status, err := v.run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "synchronized vet:", err)
		return exitFailure
	}
	return status
}

func (v *vetArgs) run() (status int, err error) {
	if v.dir != "" {
		if err := os.Chdir(v.dir); err != nil {
			return 0, err
		}
	}
	if err := toolchain.RefuseNewer(""); err != nil {
		return 0, err
	}
	if v.files.Given() {
		return v.runWithFiles()
	}
	return v.goVet(os.Stdout)
}

// goVet returns the exit status of go vet.
func (v *vetArgs) goVet(stdout io.Writer, moreFlags ...string) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command("go", slices.Concat([]string{"vet", "-vettool=" + self}, moreFlags, v.flags, v.packages)...)
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	return exitOK, err
}
