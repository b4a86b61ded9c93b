package judge

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// A libraryReport is a report that package synchronized has made about its own locks.
type libraryReport struct {
	Kind, Text string
	Serial     uint64
	Parties    []Party
}

func (p *Process) decodeLibrary(kind uint64, d *decoder) func() {
	switch kind {
	case wire.Name:
		id, l := d.number(), libraryLock{class: d.number(), name: d.text()}
		return func() {
			if len(p.locks.library) < maxLocks || l.class != 0 && len(p.locks.library) < 8*maxLocks {
				p.locks.library[id] = l
			}
		}
	case wire.Report:
		test, text := d.number(), d.text()
		return func() { p.libraryReport(test, text) }
	case wire.Withdrawn:
		serial := d.number()
		return func() { p.told.withdrawn[serial] = true }
	}
	return func() { p.attached = true }
}

func (p *Process) libraryReport(test uint64, text string) {
	var from libraryReport
	if err := json.Unmarshal([]byte(text), &from); err != nil || len(from.Parties) == 0 {
		from.Parties = []Party{{}}
	}
	// A stall's likeliest cause comes first. If that holder waits too, there is a cycle, with a report of its own.
	if first := from.Parties[0]; from.Kind == Stall && first.Holds != "" && first.Wants != "" {
		return
	}
	from.Parties[0].tests = []uint64{test}
	if from.Kind == Deadlock && !slices.ContainsFunc(from.Parties, func(p Party) bool { return p.Victim }) {
		p.Hopeless = "has deadlocked" // No failed call is going to end it.
		for _, party := range from.Parties {
			for _, id := range party.Goroutines {
				p.told.goroutines[id], p.Stuck = true, append(p.Stuck, id)
			}
		}
	}
	_, cause, _ := strings.Cut(from.Text, "\n")
	cause, _, _ = strings.Cut(cause, "\n\n")
	p.report(&Report{
		Kind: from.Kind, Cause: cause, Parties: from.Parties, text: from.Text,
		withdrawn: func() bool { return from.Serial != 0 && p.told.withdrawn[from.Serial] },
	})
}
