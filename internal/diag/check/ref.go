package check

import (
	"cmp"
	"hash/maphash"
	"reflect"
	"runtime"
	"unsafe"
	"weak"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Ref names a lock to the checker. It keeps nothing alive but an object that
// has no identity yet, as the side table does for as long as that is held. At
// four words it stays in registers.
type Ref struct {
	about *about
	id    uint64           // the vertex; no other lock ever has it
	place uint64           // as in [names.LockName]
	entry *sys.Cell[entry] // nil if about says it all
}

// An entry says what a monitor in a table stands for, which is either a key or an object.
type entry struct {
	key    string
	object names.Object
}

// unidentified stands for any object until it is nested with another lock. Giving an object
// an identity costs a weak pointer, which lasts as long as the object does, and which the
// runtime finds by walking a list of all those into one allocation.
var unidentified about

// about is what never changes about a lock, a class or a keyed table.
type about struct {
	id    sys.Cell[uint64] // 0 if there is no telling the lock from a later one
	name  sys.Cell[names.LockName]
	class sys.Cell[*about]
	life  sys.Cell[weak.Pointer[byte]]
	table sys.Cell[*about] // the Keyed, if this is about a key that is a pointer
	// handed says that one goroutine has released another's Acquire hold here.
	handed sys.Uint64
}

func (r Ref) name() names.LockName {
	if r.about == &unidentified {
		return r.entry.Get().object.Name(r.place)
	}
	name := r.about.name.Get()
	name.Place = r.place
	if r.entry != nil {
		name.Key = r.entry.Get().key
	}
	return name
}

// gone reports whether the lock that a is about, or the table that it is in, has been
// collected.
func (a *about) gone() bool {
	return a != nil && (a.id.Get() != 0 && a.life.Get().Value() == nil || a.table.Get().gone())
}

// keyed returns what is known of the Keyed that r is a key of.
func (r Ref) keyed() *about { return cmp.Or(r.about.table.Get(), r.about) }

// A Tag is the identity of a lock, a class or a keyed table, which must hold
// the only pointer to it. A lock that is reset, or is new at an old address,
// gets another.
type Tag struct{ ref sys.Cell[Ref] }

var lastTag sys.Uint64

// NewTag returns the tag for a lock of class, which may be nil.
func NewTag(name names.LockName, class *Tag) *Tag {
	t, a := new(Tag), new(about)
	a.id.Set(mix(lastTag.Add(1), 0))
	a.name.Set(name)
	a.life.Set(weak.Make((*byte)(unsafe.Pointer(t))))
	if class != nil {
		a.class.Set(class.Ref().about)
	}
	t.ref.Set(Ref{about: a, id: a.id.Get(), place: name.Place})
	return t
}

// Ref names the lock that has the tag.
func (t *Tag) Ref() Ref { return t.ref.Get() }

// InTable names the monitor of key, in the side table that has the tag.
func (c *Checker) InTable(table *Tag, hash uint64, key any) Ref {
	var e entry
	ref := Ref{about: table.Ref().about, id: hash, place: hash} // Each table has its own seed.
	shown := ref.about.name.Get().ShowsKeys
	if k, ok := key.(names.ObjectKey); ok {
		ref.about, ref.id, e.object = &unidentified, 0, k.Object()
	} else if v := reflect.ValueOf(key); (v.Kind() == reflect.Pointer || v.Kind() == reflect.Chan) && !v.IsNil() {
		// The next object at this address is an equal key, but another lock.
		return c.byLife(hash, v.UnsafePointer(), ref.about, func() names.LockName { return names.InTable(hash, key, shown) })
	} else {
		e.key = names.KeyOf(key, shown)
	}
	ref.entry = new(sys.Cell[entry])
	ref.entry.Set(e)
	return ref
}

// identified returns r with an identity that the graph can keep.
func (c *Checker) identified(r Ref) Ref {
	if r.about != &unidentified {
		return r
	}
	return c.identify(r)
}

func (c *Checker) identify(r Ref) Ref {
	return c.byLife(r.place, r.entry.Get().object.Addr, nil, r.name)
}

var seed = maphash.MakeSeed()

// byLife names a monitor in a table that stands for the object at p, and that ends when the
// object is collected.
func (c *Checker) byLife(hash uint64, p unsafe.Pointer, table *about, name func() names.LockName) Ref {
	addr := (*byte)(p)
	slot := &c.objects[sys.Stripe(hash, objectBits)]
	if a := slot.Load(); a != nil && a.name.Get().Place == hash && (a.id.Get() == 0 || a.life.Get().Value() == addr) {
		return Ref{about: a, id: a.id.Get(), place: hash}
	}
	a := new(about)
	a.name.Set(name())
	a.table.Set(table)
	if collectable(addr) {
		// An object has one weak pointer for life, and no other object's equals
		// it for as long as an edge keeps it.
		a.life.Set(weak.Make(addr))
		a.id.Set(mix(maphash.Comparable(seed, a.life.Get()), hash))
	}
	slot.Store(a)
	return Ref{about: a, id: a.id.Get(), place: hash}
}

// collectable reports whether p is in memory that Go allocated. Elsewhere
// weak.Make is fatal, while AddCleanup only panics.
func collectable(p *byte) (ok bool) {
	defer func() { ok = recover() == nil }()
	runtime.AddCleanup(p, func(struct{}) {}, struct{}{}).Stop()
	return true
}
