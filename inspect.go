package synchronized

import (
	"fmt"
	"strings"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/mark"
)

// A State is the mode that a lock is in.
type State int

// The states.
const (
	Unlocked State = iota // free; the next lock takes a compare-and-swap
	Biasable              // free; it will favour the first goroutine to take it
	Biased                // favours one goroutine, which may or may not hold it
	Thin                  // held, with nobody queued
	Inflated              // has an entry queue or a wait set, and may or may not be held
)

// String returns the state's name in lower case.
func (s State) String() string {
	if s < Unlocked || s > Inflated {
		return fmt.Sprintf("State(%d)", int(s))
	}
	return [...]string{"unlocked", "biasable", "biased", "thin", "inflated"}[s]
}

// A Snapshot is a lock as it was at one moment.
type Snapshot struct {
	State    State
	Holds    int    // the holder's hold count; 0 when the lock is free
	Entering int    // goroutines queued to take the lock
	Waiting  int    // goroutines in Wait or Await that nothing has woken yet
	Owner    string // who holds the lock or has its bias, for people to read
	Class    string // the name of its class, if it has one

	word mark.Word
}

// Inspect reads the state of obj's monitor, or of a [*Mutex], and changes
// nothing. It is for tests and for learning: the state may have changed by the
// time it returns. An object without a [Monitor] is never biased.
func Inspect(obj any) Snapshot {
	if m, ok := obj.(*Mutex); ok && m != nil {
		return snapshotOf(m.l.Inspect())
	}
	o := identify(obj)
	if m := o.monitor(); m != nil {
		return snapshotOf(m.l.Inspect())
	}
	return snapshotOf(objects.Inspect(o.hash(), o))
}

func snapshotOf(v lock.View) Snapshot {
	s := Snapshot{Holds: v.Holds, Entering: v.Entering, Waiting: v.Waiting, Class: v.Class.Name(), word: v.Word}
	switch {
	case v.Word == mark.Biased:
		s.State = Biasable
	case v.Word.Is(mark.Biased):
		s.State = Biased
	case v.Entering+v.Waiting > 0:
		s.State = Inflated
	case v.Holds > 0:
		s.State = Thin
	}
	if s.State == Biased || s.Holds > 0 {
		s.Owner = names.Holder(v.Word.Owner())
	}
	return s
}

// String describes the snapshot on one line, and labels the bit fields of the
// mark word. Neither the format nor the bit layout is a promise.
func (s Snapshot) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%v, holds %d, entering %d, waiting %d", s.State, s.Holds, s.Entering, s.Waiting)
	if s.Owner != "" {
		fmt.Fprintf(&b, ", %s", s.Owner)
	}
	if s.Class != "" {
		fmt.Fprintf(&b, ", class %q", s.Class)
	}
	fmt.Fprintf(&b, "; word %v", s.word)
	return b.String()
}
