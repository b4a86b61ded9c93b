package names

import (
	"encoding/binary"
	"encoding/hex"
	"hash/maphash"
	"reflect"
	"sync/atomic"
)

// Keys are often tokens or addresses of people, so what leaves the process has a
// digest in their place. The salt keeps a reader from trying guesses against it.
var salt = maphash.MakeSeed()

var allShown atomic.Bool

// ShowAllKeys has every key written out from now on, whatever its class says.
func ShowAllKeys() { allShown.Store(true) }

// Digest returns the type of a comparable key and a short hash of it, such as
// string#1f0c93ab. Equal keys have the same digest for the life of the process.
func Digest(key any) string {
	typ := "<nil>"
	if key != nil {
		typ = Cut(reflect.TypeOf(key).String())
	}
	hash := uint32(maphash.Comparable(salt, key))
	return typ + "#" + hex.EncodeToString(binary.BigEndian.AppendUint32(nil, hash))
}

// KeyOf returns the text that stands for a key in reports. shown says whether
// the key's class has asked for the key itself.
//
// Lock calls use it, so it must not use package fmt. The race detector takes fmt's pool of
// buffers for an edge between those callers, which would hide their races.
func KeyOf(key any, shown bool) string {
	if shown || allShown.Load() {
		return Key(key)
	}
	return Digest(key)
}
