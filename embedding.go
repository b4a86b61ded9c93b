package synchronized

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A typeSet remembers types that have passed a test, so that most calls need no
// reflection. A type can lose its place to another, and is then tested again.
type typeSet [1 << typeSetBits]sys.Pointer[byte]

const typeSetBits = 8

func (s *typeSet) slot(typ unsafe.Pointer) *sys.Pointer[byte] {
	return &s[sys.Mix(uintptr(typ))>>(64-typeSetBits)]
}

func (s *typeSet) has(typ unsafe.Pointer) bool { return s.slot(typ).Load() == (*byte)(typ) }
func (s *typeSet) add(typ unsafe.Pointer)      { s.slot(typ).Store((*byte)(typ)) }

// An embedding tells whether a value's Lock method is that of a lock it embeds.
// A value can have that lock's unexported methods while a sync.Mutex, say,
// embedded nearer the top, hides its Lock.
type embedding struct {
	wanted []reflect.Type
	known  typeSet
}

var (
	ofMonitor   = embedding{wanted: []reflect.Type{reflect.TypeFor[Monitor]()}}
	ofReentrant = embedding{wanted: []reflect.Type{
		reflect.TypeFor[Monitor](), reflect.TypeFor[RWMonitor](), reflect.TypeFor[rwMonitorReader](),
	}}
)

// decides reports whether no other lock hides the wanted one that obj is or embeds.
func (e *embedding) decides(obj any) bool {
	typ := words(obj).typ
	if e.known.has(typ) {
		return true
	}
	for level := []reflect.Type{reflect.TypeOf(obj)}; len(level) > 0; {
		var next []reflect.Type
		found, hidden := false, false
		for _, t := range level {
			if t.Kind() == reflect.Pointer {
				t = t.Elem()
			}
			if slices.Contains(e.wanted, t) {
				found = true
				continue
			}
			inner := embeddedIn(t)
			hidden = hidden || isLocker(t) && !slices.ContainsFunc(inner, isLocker)
			next = append(next, inner...)
		}
		if hidden {
			break
		}
		if found {
			e.known.add(typ)
			return true
		}
		level = next
	}
	return false
}

func embeddedIn(t reflect.Type) (inner []reflect.Type) {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous {
				inner = append(inner, f.Type)
			}
		}
	}
	return inner
}

func isLocker(t reflect.Type) bool {
	locker := reflect.TypeFor[sync.Locker]()
	return t.Implements(locker) || reflect.PointerTo(t).Implements(locker)
}
