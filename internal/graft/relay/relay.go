// Package relay takes reports from the programs that the command runs to the
// command. Standard error won't do: go test holds it back until a package is
// done, and drops it if the tests pass.
//
// Programs append to one file, a line for each report: its kind and its quoted text.
package relay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/settings"
)

// Variable is the environment variable that names the file.
const Variable = "SYNCHRONIZED_RELAY"

// Install turns Check on, and reports whether the program has a file to relay
// its reports to. It must run before the root package's init functions.
func Install() bool {
	settings.Env.Check = true
	file := os.Getenv(Variable)
	if file == "" {
		return false
	}
	report.Tap = func(r *report.Report) bool {
		if send(file, r) != nil {
			return false
		}
		if hangs(r) && !settings.Env.ReportOnly {
			fmt.Fprintln(os.Stderr, "synchronized: ending this program, which has deadlocked (SYNCHRONIZED=reportonly=1 lets it go on)")
			os.Exit(1)
		}
		return true
	}
	return true
}

// hangs reports whether r is a deadlock that no failed call is going to end.
func hangs(r *report.Report) bool {
	return r.Kind == report.Deadlock && !slices.ContainsFunc(r.Parties, func(p report.Party) bool { return p.Victim })
}

func send(file string, r *report.Report) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "%d %q\n", r.Kind, r.String()) // One write, so lines don't mix.
	return errors.Join(err, f.Close())
}

// A Receiver follows the file as it grows.
type Receiver struct {
	lines   *bufio.Reader
	partial string
}

// NewReceiver returns a Receiver for file.
func NewReceiver(file io.Reader) *Receiver { return &Receiver{lines: bufio.NewReader(file)} }

// Drain calls f for each report that has arrived in full since the last call.
func (r *Receiver) Drain(f func(kind report.Kind, text string)) error {
	for {
		more, err := r.lines.ReadString('\n')
		if r.partial += more; err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		var kind report.Kind
		var text string
		_, err = fmt.Sscanf(r.partial, "%d %q", &kind, &text)
		if r.partial = ""; err != nil {
			return fmt.Errorf("reading a report: %w", err)
		}
		f(kind, text)
	}
}
