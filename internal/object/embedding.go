package object

import (
	"reflect"
	"slices"
	"sync"
)

// An Embedding tells whether a value's Lock method is that of a lock it embeds.
// A value can have that lock's unexported methods while a sync.Mutex, say,
// embedded nearer the top, hides its Lock.
type Embedding struct {
	Wanted []reflect.Type
	known  typeMap[bool]
}

// Decides reports whether no other lock hides the wanted one that obj is or embeds.
func (e *Embedding) Decides(obj any) bool {
	return e.known.get(words(obj).typ, func() bool { return e.decidesFor(reflect.TypeOf(obj)) })
}

func (e *Embedding) decidesFor(outer reflect.Type) bool {
	for level := []reflect.Type{outer}; len(level) > 0; {
		var next []reflect.Type
		found, hidden := false, false
		for _, t := range level {
			if t.Kind() == reflect.Pointer {
				t = t.Elem()
			}
			if slices.Contains(e.Wanted, t) {
				found = true
				continue
			}
			var inner []reflect.Type
			for _, f := range embeddedIn(t) {
				inner = append(inner, f.Type)
			}
			hidden = hidden || isLocker(t) && !slices.ContainsFunc(inner, isLocker)
			next = append(next, inner...)
		}
		if hidden {
			break
		}
		if found {
			return true
		}
		level = next
	}
	return false
}

func embeddedIn(t reflect.Type) (fields []reflect.StructField) {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous {
				fields = append(fields, f)
			}
		}
	}
	return fields
}

func isLocker(t reflect.Type) bool {
	locker := reflect.TypeFor[sync.Locker]()
	return t.Implements(locker) || reflect.PointerTo(t).Implements(locker)
}
