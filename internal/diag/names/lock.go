package names

import (
	"fmt"
	"reflect"
	"unsafe"
)

// A LockName is what a report says of a lock. It keeps nothing of the user's alive.
type LockName struct {
	// Place tells the lock from all others that are in use. It is the address,
	// or the hash of a side table's key.
	Place   uint64
	Type    string // "Monitor", "Keyed", "*main.Account" and so on
	Address uintptr
	Key     string // from [KeyOf]; it stands in for the address
	Class   string
	// ShowsKeys is the ShowKeys of the class.
	ShowsKeys bool
}

// An Object is one of the user's objects, as a side table knows it.
type Object struct {
	Addr unsafe.Pointer
	Type reflect.Type // nil for a map or a channel
}

// An ObjectKey is a side table's key that stands for an object. Users can't
// name the result, so none of their keys is one.
type ObjectKey interface{ Object() Object }

// InTable describes the monitor of key, which has this hash. shown is as for [KeyOf].
func InTable(hash uint64, key any, shown bool) LockName {
	k, ok := key.(ObjectKey)
	if !ok {
		return LockName{Place: hash, Type: "Keyed", Key: KeyOf(key, shown)}
	}
	return k.Object().Name(hash)
}

// Name describes the object's monitor, which has this hash.
func (o Object) Name(hash uint64) LockName {
	l := LockName{Place: hash, Type: "map or channel", Address: uintptr(o.Addr)}
	if o.Type != nil {
		l.Type = o.Type.String()
	}
	return l
}

// String names the lock on one line.
func (l LockName) String() string {
	switch typ := Cut(l.Type); {
	case l.Key != "" && l.Class != "":
		return fmt.Sprintf("%s key %s (class %s)", typ, l.Key, Quote(l.Class))
	case l.Key != "":
		return fmt.Sprintf("%s key %s", typ, l.Key)
	case l.Class != "":
		return fmt.Sprintf("%s %#x (class %s)", typ, l.Address, Quote(l.Class))
	default:
		return fmt.Sprintf("%s %#x", typ, l.Address)
	}
}
