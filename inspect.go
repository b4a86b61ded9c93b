package synchronized

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/object"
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
	Readers  int    // read holds on an RWMutex, or goroutines that read an RWMonitor
	Entering int    // goroutines queued to take the lock
	Waiting  int    // goroutines in Wait or Await that nothing has woken yet
	Owner    string // who holds the lock or has its bias, for people to read
	Class    string // the name of its class, if it has one

	word  lock.Word
	aside string // the type of a synchronizer that this is only the monitor of
}

// Inspect reads the state of obj's monitor, or of a [*Mutex], an [*RWMutex], an
// [*RWMonitor] or a [*Guarded], and changes nothing. It is for tests and for
// learning: the state may have changed by the time it returns. An object without a
// [Monitor] is never biased.
//
// Inspect panics for any other value that [Do] refuses. A semaphore has no one lock,
// so for that it reads the monitor that Do would take, as for any pointer.
func Inspect(obj any) Snapshot {
	obj = object.Unwrap(obj)
	v := reflect.ValueOf(obj)
	if v.Kind() != reflect.Pointer || v.IsNil() || !isOurs(v.Type().Elem()) {
		return snapshotOf(object.Of(obj).Inspect())
	}
	if l, ok := obj.(interface{ inspect() lock.View }); ok {
		return snapshotOf(l.inspect())
	}
	s := snapshotOf(object.Of(obj).Inspect())
	s.aside, _, _ = strings.Cut(v.Type().Elem().Name(), "[")
	return s
}

func isOurs(t reflect.Type) bool {
	return strings.TrimSuffix(t.PkgPath(), "/queued") == reflect.TypeFor[Monitor]().PkgPath()
}

func (m *Monitor) inspect() lock.View         { return m.l.Inspect() }
func (m *Mutex) inspect() lock.View           { return m.l.Inspect() }
func (m *RWMutex) inspect() lock.View         { return m.l.Inspect() }
func (m *RWMonitor) inspect() lock.View       { return m.l.Inspect() }
func (r *rwMutexReader) inspect() lock.View   { return r.l.Inspect() }
func (r *rwMonitorReader) inspect() lock.View { return r.l.Inspect() }
func (g *Guarded[T]) inspect() lock.View      { return g.g.Inspect() }

func snapshotOf(v lock.View) Snapshot {
	s := Snapshot{Holds: v.Holds, Readers: v.Readers, Entering: v.Entering, Waiting: v.Waiting, Class: v.Class.Name(), word: v.Word}
	switch {
	case v.Entering+v.Waiting > 0:
		s.State = Inflated
	case v.Word.Biased() && v.Word.Owner() != 0:
		s.State = Biased
	case v.Holds+v.Readers > 0:
		s.State = Thin
	case v.Word.Biased():
		s.State = Biasable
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
	if s.Readers > 0 {
		fmt.Fprintf(&b, ", readers %d", s.Readers)
	}
	if s.Owner != "" {
		fmt.Fprintf(&b, ", %s", s.Owner)
	}
	if s.Class != "" {
		fmt.Fprintf(&b, ", class %q", s.Class)
	}
	fmt.Fprintf(&b, "; word %v", s.word)
	if s.aside != "" {
		fmt.Fprintf(&b, "; this is the %s's own monitor, as Do would take it, and says nothing of its waiters", s.aside)
	}
	return b.String()
}
