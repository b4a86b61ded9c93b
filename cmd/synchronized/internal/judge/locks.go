package judge

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// A use is someone's taking of a lock.
type use struct {
	id    uint64 // of the lock, and never another's; it may be 0 outside a nest
	place uint64 // tells the lock from all others that are in use
	flags uint64
	stack *stack
}

func (u use) is(flag uint64) bool { return u.flags&flag != 0 }

// A lockKey is the same for uses of one lock at one time.
type lockKey struct{ place, flags uint64 }

func (u use) key() lockKey { return lockKey{u.place, u.flags & (wire.Library | wire.Gone)} }

// A Declaration is the field or variable that a lock is.
type Declaration struct {
	Name string // such as "Stream.stateLock"; empty if the lock was only given to a function
	ID   uint64 // tells it from others of that name
}

// A Namer returns a declaration for each call of a method of package sync that is on a
// line, from left to right. It may be slow, so it is asked only at need.
type Namer func(line Frame, method string) []Declaration

// locks is what is known of the locks, by their ids.
type locks struct {
	takenAt map[uint64][]*stack // the first few places, for their names
	library map[uint64]libraryLock
}

type libraryLock struct {
	name  string
	class uint64
}

// maxLocks bounds each map of locks.
const maxLocks = 1 << 17

func newLocks() locks { return locks{map[uint64][]*stack{}, map[uint64]libraryLock{}} }

func (l *locks) note(u use) {
	known := l.takenAt[u.id]
	if len(known) < 4 && !slices.Contains(known, u.stack) && (known != nil || len(l.takenAt) < maxLocks) {
		l.takenAt[u.id] = append(known, u.stack)
	}
}

// declaration returns the first name by which a lock was taken, here or at other stacks.
// A Cond's L comes last, since it is most often another name for a field.
func (p *Process) declaration(u use, others ...*stack) (d Declaration) {
	if u.is(wire.Library) {
		return d
	}
	for _, s := range slices.Concat(p.locks.takenAt[u.id], []*stack{u.stack}, others) {
		next := p.declaredAt(s.taker())
		if next.Name != "" && !strings.HasSuffix(next.Name, ".L") {
			return next
		}
		d = cmp.Or(d, next)
	}
	return d
}

// declaredAt tells the calls on one line apart by their addresses, if all have been seen.
func (p *Process) declaredAt(c *call) Declaration {
	if c.File == "" {
		return Declaration{}
	}
	all, seen := p.declared(c.Frame, c.method), p.stacks.byLine[c.line]
	if i := slices.Index(seen, c.pc); i >= 0 && len(seen) == len(all) {
		return all[i]
	}
	all = slices.Compact(slices.Clone(all))
	if len(all) == 1 {
		return all[0]
	}
	return Declaration{}
}

func (u use) typeName() string {
	switch {
	case u.is(wire.Library):
		return "lock"
	case u.is(wire.RW):
		return "RWMutex"
	case u.isOnce():
		return "Once"
	}
	return "Mutex"
}

// isOnce reports whether the lock is the one inside a Once.
func (u use) isOnce() bool {
	all := u.stack.all
	i := slices.IndexFunc(all, func(f Frame) bool { return f.Function == "sync.(*Mutex).Lock" })
	return i >= 0 && i+1 < len(all) && all[i+1].Function == "sync.(*Once).doSlow"
}

// name names a lock on one line.
func (p *Process) name(u use, others ...*stack) string {
	if l, ok := p.locks.library[u.id]; ok && u.is(wire.Library) {
		return l.name
	}
	if d := p.declaration(u, others...); d.Name != "" {
		return fmt.Sprintf("%s (%s %#x)", d.Name, u.typeName(), u.place)
	}
	return fmt.Sprintf("%s %#x", u.typeName(), u.place)
}

// label names a lock in a profile, where it has no address.
func (p *Process) label(u use) string {
	if u.is(wire.Library) {
		return Stable(p.name(u))
	}
	return cmp.Or(p.declaration(u).Name, u.typeName())
}

// CallKey names the calls of a method on one line, in a table that a program carries with it.
func CallKey(pkg, file string, line int, method string) string {
	return fmt.Sprint(pkg, "/", path.Base(file), ":", line, " ", method)
}
