package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/settings"
)

var file, program string

// Install turns Check on, and reports whether the program has a file to relay
// its reports to. It must run before the root package's init functions.
func Install() bool {
	settings.Env.Check = true
	names.DeclaredAt = check.DeclaredAt
	if info, ok := debug.ReadBuildInfo(); ok {
		program = strings.TrimSuffix(info.Path, ".test")
	}
	if file = os.Getenv(Variable); Send(Message{Event: Started}) != nil {
		file = ""
		return false
	}
	report.Withdraw = func(serial uint64) { _ = Send(Message{Event: Withdrawn, Serial: serial}) } // At worst, the report stands.
	report.Tap = func(r *report.Report) bool {
		// A stall's likeliest cause comes first. If that holder waits too, there is a cycle, with a report of its own.
		if r.Kind == report.Stall && r.Parties[0].Holds != "" && r.Parties[0].Wants != "" {
			return true
		}
		if sendReport(r, CurrentTest()) != nil {
			return false
		}
		if r.Kind == report.Deadlock && !slices.ContainsFunc(r.Parties, func(p report.Party) bool { return p.Victim }) {
			End("has deadlocked") // No failed call is going to end it.
		}
		return true
	}
	return true
}

// End ends a program that the command runs, unless it was asked not to.
func End(why string) {
	if file != "" && !settings.Env.ReportOnly {
		fmt.Fprintf(os.Stderr, "synchronized: ending this program, which %s (SYNCHRONIZED=reportonly=1 lets it go on)\n", why)
		os.Exit(1)
	}
}

// SaveProfile leaves the lock profile for the command, if one is being collected.
func SaveProfile(write func(io.Writer) error) error {
	if file == "" || !settings.Env.Profile {
		return nil
	}
	var profile bytes.Buffer
	if err := write(&profile); err != nil {
		return err
	}
	return os.WriteFile(fmt.Sprint(file, ProfileSuffix, os.Getpid()), profile.Bytes(), 0o666)
}

// Show sends one of the audit's reports, which no handler gets, or else prints it.
func Show(r *report.Report) {
	if sendReport(r, "") != nil {
		fmt.Fprintln(os.Stderr, r)
	}
}

func sendReport(r *report.Report, likelyTest string) error {
	f := &Finding{Kind: r.Kind, Possible: r.Possible, OnLock: r.OnLock, Declarations: r.Declarations, Text: r.String()}
	if f.Test = testOf(r); f.Test == "" {
		f.Test = likelyTest
	}
	for i, p := range r.Parties {
		held, at := top(p.HeldAt), top(p.Stack)
		switch {
		case i > 0 && (r.Kind == report.Stall || r.Kind == report.Leak):
			f.Others = slices.Concat(f.Others, held, at)
		case r.Kind == report.Stall && held != nil: // Its holder may be moving.
			f.Sites, f.Others = held, at
		default:
			f.Sites = slices.Concat(f.Sites, held, at)
		}
	}
	return Send(Message{Event: Reported, Serial: r.Serial, Finding: f})
}

// top returns the first line outside the standard library. If that is in a
// wrapper's Lock method it is the same for all faults, so its caller's follows.
func top(frames []stack.Frame) (sites []Site) {
	for _, f := range frames[max(0, slices.IndexFunc(frames, func(f stack.Frame) bool { return !stack.Standard(f) })):] {
		sites = append(sites, Site{f.Function, f.File, f.Line})
		if !slices.Contains([]string{".Lock", ".RLock", ".TryLock", ".TryRLock"}, path.Ext(f.Function)) {
			break
		}
	}
	return sites
}

// Send tells the command of an event in this process.
func Send(m Message) error {
	m.Package, m.Process = program, os.Getpid()
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(m), f.Close()) // One write, so lines don't mix.
}
