package hotspot

import (
	"errors"
	"fmt"
)

// The releases in which the mark word changed.
const (
	Earliest           = 8
	LastBiased         = 17
	firstLightweight   = 21
	lightweightDefault = 23
	firstCompact       = 24 // also moved the hash, and brought self-forwarding and the monitor table
	Latest             = 25 // the last that has been checked
)

// Locking is the way in which a JVM locks an object.
type Locking string

const (
	Stack       Locking = "stack"       // -XX:LockingMode=1: a locked word is an address
	Lightweight Locking = "lightweight" // -XX:LockingMode=2: it is one only when inflated
	Table       Locking = "table"       // -XX:+UseObjectMonitorTable: it never is
)

// A Layout is what decides the meaning of a mark word's bits.
type Layout struct {
	JDK     int
	Locking Locking
	Compact bool // -XX:+UseCompactObjectHeaders
}

// Defaults are the layouts that differ, of JVMs that were given no option but
// compact headers.
var Defaults = []struct {
	Name string
	Layout
}{
	{"JDK 8 to 17", Layout{LastBiased, Stack, false}},
	{"JDK 18 to 22", Layout{lightweightDefault - 1, Stack, false}},
	{"JDK 23", Layout{lightweightDefault, Lightweight, false}},
	{"JDK 24 and 25", Layout{Latest, Lightweight, false}},
	{"compact headers", Layout{Latest, Table, true}},
}

// NewLayout returns the layout of a JVM, or an error if there is no such JVM.
// An empty locking stands for the release's default.
func NewLayout(jdk int, locking Locking, compact bool) (Layout, error) {
	l := Layout{jdk, locking, compact}
	switch {
	case compact:
		l.Locking = Table
	case locking == "" && jdk >= lightweightDefault:
		l.Locking = Lightweight
	case locking == "":
		l.Locking = Stack
	}
	switch {
	case jdk < Earliest:
		return l, fmt.Errorf("the earliest layout known is JDK %d's", Earliest)
	case locking != "" && locking != Stack && locking != Lightweight && locking != Table:
		return l, fmt.Errorf("unknown locking %.40q; want %s, %s or %s", locking, Stack, Lightweight, Table)
	case compact && locking == Stack:
		return l, errors.New("compact headers don't work with stack locking")
	case compact && jdk < firstCompact:
		return l, fmt.Errorf("compact headers came in JDK %d", firstCompact)
	case l.Locking == Table && jdk < firstCompact:
		return l, fmt.Errorf("the monitor table came in JDK %d", firstCompact)
	case l.Locking == Lightweight && jdk < firstLightweight:
		return l, fmt.Errorf("lightweight locking came in JDK %d", firstLightweight)
	}
	return l, nil
}

func (l Layout) String() string {
	switch {
	case l.Compact:
		return fmt.Sprintf("JDK %d, compact headers", l.JDK)
	case l.Locking == Table:
		return fmt.Sprintf("JDK %d, lightweight locking with a monitor table", l.JDK)
	}
	return fmt.Sprintf("JDK %d, %s locking", l.JDK, l.Locking)
}
