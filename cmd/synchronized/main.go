// Synchronized finds lock bugs in Go projects.
//
// Usage:
//
//	synchronized COMMAND [arguments]
//
// "synchronized -h" lists the commands, and "synchronized COMMAND -h" describes
// one. The exit status is 0 for success, 1 when a command finds a fault or
// fails, and 2 for a command line that can't be understood.
package main

import (
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// A command is one subcommand.
type command struct {
	name    string
	summary string                  // its line in the list of commands
	help    string                  // what -h prints
	run     func(args []string) int // gets the arguments after the name; returns the exit status
}

var commands = []command{
	{"test", "go test, with every lock checked", testHelp, checked("test")},
	{"run", "go run, likewise", runHelp, checked("run")},
	{"build", "go build, likewise", buildHelp, checked("build")},
	{"vet", "find lock bugs in source code", vetHelp, runVet},
	{"markword", "decode a HotSpot mark word", markwordHelp, runMarkword},
	{"version", "print the version", versionHelp, runVersion},
}

func main() {
	serveToolexec(os.Args[1:])
	serveExec(os.Args[1:])
	serveGoVet(os.Args[1:])
	os.Exit(dispatch(os.Args[1:]))
}

func dispatch(args []string) int {
	if len(args) == 0 {
		usage(os.Stderr)
		return exitUsage
	}
	name, args := args[0], args[1:]
	if name == "help" || isHelpFlag(name) {
		if len(args) == 0 {
			usage(os.Stdout)
			return exitOK
		}
		name, args = args[0], []string{"-h"}
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if i < 0 {
		fmt.Fprintf(os.Stderr, "synchronized: unknown command %q\nRun 'synchronized -h' for the list.\n", name)
		return exitUsage
	}
	// A later -h may be meant for a program that the command runs.
	if len(args) > 0 && isHelpFlag(args[0]) {
		fmt.Print(commands[i].help)
		return exitOK
	}
	return commands[i].run(args)
}

func isHelpFlag(arg string) bool {
	return arg == "-h" || arg == "--h" || arg == "-help" || arg == "--help"
}

func usage(w io.Writer) {
	fmt.Fprint(w, "Usage: synchronized COMMAND [arguments]\n\nCommands:\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-10s%s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nRun 'synchronized COMMAND -h' for more about one.\n")
}

// usageError says what is wrong with a command's arguments, and returns the exit status.
func usageError(name string, err error) int {
	fmt.Fprintf(os.Stderr, "synchronized %[1]s: %[2]v\nRun 'synchronized %[1]s -h' for usage.\n", name, err)
	return exitUsage
}
