package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The go command hands its cover tool the files on disk, whatever the overlay
// says, which would undo the patches. So when coverage may reach the standard
// library, it runs its tools by way of this program.

const toolexecMark = "-as-toolexec"

// selfFlag returns a flag of the go command that has it run this program, with mark and path
// before its own arguments.
func selfFlag(name, mark, path string) (string, error) {
	self, err := os.Executable()
	return "-" + name + "=" + quoteWord(self) + " " + mark + " " + quoteWord(path), err
}

// quoteWord quotes as the go command's flags need, which know no escapes.
func quoteWord(word string) string {
	if strings.Contains(word, "'") {
		return `"` + word + `"`
	}
	return "'" + word + "'"
}

// serveToolexec takes over the process if args are ones that the -toolexec flag led to.
func serveToolexec(args []string) {
	if len(args) < 3 || args[0] != toolexecMark {
		return
	}
	err := runTool(args[1], args[2], args[3:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "synchronized:", err)
		os.Exit(exitFailure)
	}
	os.Exit(exitOK)
}

func runTool(overlay, tool string, args []string) error {
	if strings.TrimSuffix(filepath.Base(tool), ".exe") == "cover" {
		standIns, err := readOverlay(overlay)
		if err != nil {
			return err
		}
		for i, arg := range args {
			if standIn, ok := standIns[arg]; ok {
				args[i] = standIn
			}
		}
	}
	cmd := exec.Command(tool, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
