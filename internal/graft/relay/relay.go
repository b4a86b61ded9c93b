// Package relay takes reports from the programs that the command runs to the
// command. Standard error won't do: go test holds it back until a package is
// done, and drops it if the tests pass.
//
// Programs append to one file, a line of JSON for each [Message].
package relay

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"github.com/go-synchronized/synchronized/internal/diag/report"
)

// Variable is the environment variable that names the file.
const Variable = "SYNCHRONIZED_RELAY"

// ProfileSuffix and a process's id follow the file's name in that of a lock profile.
const ProfileSuffix = ".profile."

// An Event is what a message says has happened.
type Event string

// The events.
const (
	Started   Event = "started"
	Testing   Event = "testing" // the first test has begun
	Audited   Event = "audited"
	Reported  Event = "reported"
	Withdrawn Event = "withdrawn" // it may come before its report
)

// A Message is one line of the file.
type Message struct {
	Event   Event
	Package string // that is under test, or else the main one
	Process int
	Serial  uint64   `json:",omitempty"` // as in [report.Report]
	Finding *Finding `json:",omitempty"`
}

// A Finding is what the command needs of a [report.Report].
type Finding struct {
	Kind             report.Kind
	Possible, OnLock bool
	Declarations     []string
	Test             string // the top-level one that led to it, if that is known
	Text             string
	// Sites are the lines that make this fault what it is, and Others the lines
	// of those who only suffer from it.
	Sites, Others []Site
}

// A Site is a line that takes a lock, or that waits.
type Site struct {
	Function, File string
	Line           int
}

// A Receiver follows the file as it grows.
type Receiver struct {
	lines   *bufio.Reader
	partial []byte
}

// NewReceiver returns a Receiver for file.
func NewReceiver(file io.Reader) *Receiver { return &Receiver{lines: bufio.NewReader(file)} }

// Drain calls f for each message that has arrived in full since the last call.
func (r *Receiver) Drain(f func(Message)) error {
	for {
		more, err := r.lines.ReadBytes('\n')
		if r.partial = append(r.partial, more...); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		var m Message
		err = json.Unmarshal(r.partial, &m)
		if r.partial = nil; err != nil {
			return fmt.Errorf("reading a report: %w", err)
		}
		f(m)
	}
}
