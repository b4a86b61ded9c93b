package object

import (
	"reflect"
	"strings"
)

// A base is an innermost part of an object that can be locked by itself. A pointer to
// an embedded struct doesn't lead back to the struct around it, so the two can share
// a monitor only if that is the inner one's.
type base struct {
	typ    reflect.Type // a pointer type stands for a Monitor that is reached through it
	offset uintptr
}

// basesOf returns the bases of a t that lies at offset in its object. A type that
// embeds none is its own, unless it is a lock, which the object functions refuse.
func basesOf(t reflect.Type, offset uintptr) (bases []base) {
	for _, f := range embeddedIn(t) {
		switch kind := f.Type.Kind(); {
		case kind == reflect.Pointer:
			if _, has := monitorOf(reflect.Zero(f.Type).Interface()); has {
				bases = append(bases, base{f.Type, offset + f.Offset})
			}
		case kind != reflect.Interface && f.Type.Size() > 0 && lockingName(f.Type) != "Cond":
			bases = append(bases, basesOf(f.Type, offset+f.Offset)...)
		}
	}
	if len(bases) == 0 && (t == monitorType() || !isLocker(t)) {
		return []base{{t, offset}}
	}
	return bases
}

// remedies has, for each type whose methods use a lock that is no object's monitor,
// what to call instead of an object function.
var remedies = map[string]string{
	"Guarded": "call its own Do, or DoBoth for two",
	"Keyed":   "call its own Do or DoAll, with the keys",
	"RWKeyed": "call its own Do or DoSet, with the keys",
	"Cond":    "lock its L",
	"lock":    "call that lock's own methods, or give it a field name",
}

// lockingName returns t's name if that is in remedies, or "".
func lockingName(t reflect.Type) string {
	library := monitorType().PkgPath()
	name, _, _ := strings.Cut(t.Name(), "[")
	if path := t.PkgPath(); remedies[name] != "" && (path == library || path == library+"/sync" || path == "sync") {
		return name
	}
	return ""
}

// ownLocking returns the name in remedies of a type that outer is or embeds, by value
// or by pointer, or "". A Cond beside a Monitor is no obstacle, since it has no lock
// of its own.
func ownLocking(outer reflect.Type, hasMonitor bool) string {
	seen := map[reflect.Type]bool{}
	for queue := []reflect.Type{outer}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if seen[t] {
			continue
		}
		seen[t] = true
		if name := lockingName(t); name != "" && (name != "Cond" || !hasMonitor) {
			return name
		}
		for _, f := range embeddedIn(t) {
			// Outer may lack this lock's Lock, which is ambiguous or is hidden by another signature.
			if !hasMonitor && !isLocker(outer) && f.Type.Size() > 0 && isLocker(f.Type) {
				return "lock"
			}
			queue = append(queue, f.Type)
		}
	}
	return ""
}
