// Package report holds what the diagnostics find, as data and as text, and
// takes it to the user.
package report

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Kind says what a report is about.
type Kind int

// The kinds.
const (
	Deadlock Kind = iota + 1
	OrderInversion
	RecursiveRead
	Stall
)

// Titles are the kinds in words.
var Titles = map[Kind]string{
	Deadlock:       "deadlock",
	OrderInversion: "lock order",
	RecursiveRead:  "recursive read",
	Stall:          "stall",
}

// A Report is one finding.
type Report struct {
	Kind    Kind
	Cause   string // a paragraph
	Parties []Party

	// The rest is for the command.
	Repeat bool   // the same lines have been reported, so only the Tap gets it
	Serial uint64 // for [Withdraw], or 0
}

// MaxRepeats is how many times one finding is delivered.
const MaxRepeats = 100

// A Party is documented where the root package exports it.
type Party struct {
	Name       string
	Goroutines []uint64
	State      string
	Stack      []stack.Frame
	Wants      string
	Waited     time.Duration
	Victim     bool
	Holds      string
	Reading    bool
	HeldAt     []stack.Frame
	Held       time.Duration
}

// Ended is the State of a holder whose goroutine has ended.
const Ended = "ended"

// PartyOf returns a party that is id and says nothing else.
func PartyOf(id sys.ID) Party {
	p := Party{Name: names.Holder(id)}
	if !id.IsOwner() {
		p.Goroutines = []uint64{id.Number()}
	}
	return p
}
