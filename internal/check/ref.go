package check

import (
	"hash/maphash"
	"runtime"
	"unsafe"
	"weak"

	"github.com/go-synchronized/synchronized/internal/names"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Ref names a lock to the checker, and doesn't keep it alive. At four words it
// stays in registers.
type Ref struct {
	about *about
	id    uint64            // the vertex; no other lock ever has it
	place uint64            // as in [names.Lock]
	key   *sys.Cell[string] // nil unless it is a Keyed's
}

// about is what never changes about a lock, a class or a keyed table.
type about struct {
	id    sys.Cell[uint64] // 0 if there is no telling the lock from a later one
	name  sys.Cell[names.Lock]
	class sys.Cell[*about]
	life  sys.Cell[weak.Pointer[byte]]
	// handed says that one goroutine has released another's Acquire hold here.
	handed sys.Uint64
}

func (r Ref) name() names.Lock {
	name := r.about.name.Get()
	if name.Place = r.place; r.key != nil {
		name.Key = r.key.Get()
	}
	return name
}

func (a *about) gone() bool { return a.id.Get() != 0 && a.life.Get().Value() == nil }

// A Tag is the identity of a lock, a class or a keyed table, which must hold
// the only pointer to it. A lock that is reset, or is new at an old address,
// gets another.
type Tag struct{ ref sys.Cell[Ref] }

var lastTag sys.Uint64

// NewTag returns the tag for a lock of class, which may be nil.
func NewTag(name names.Lock, class *Tag) *Tag {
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
	if k, ok := key.(names.ObjectKey); ok {
		a := c.object(hash, k)
		return Ref{about: a, id: a.id.Get(), place: hash}
	}
	text := new(sys.Cell[string])
	text.Set(names.Key(key))
	// Each table has its own seed.
	return Ref{about: table.Ref().about, id: hash, place: hash, key: text}
}

var seed = maphash.MakeSeed()

func (c *Checker) object(hash uint64, key names.ObjectKey) *about {
	addr := (*byte)(key.Object().Addr)
	slot := &c.objects[sys.Stripe(hash, objectBits)]
	if a := slot.Load(); a != nil && a.name.Get().Place == hash && (a.id.Get() == 0 || a.life.Get().Value() == addr) {
		return a
	}
	a := new(about)
	a.name.Set(names.InTable(hash, key))
	if collectable(addr) {
		// An object has one weak pointer for life, and no other object's equals
		// it for as long as an edge keeps it.
		a.life.Set(weak.Make(addr))
		a.id.Set(mix(maphash.Comparable(seed, a.life.Get()), hash))
	}
	slot.Store(a)
	return a
}

// collectable reports whether p is in memory that Go allocated. Elsewhere
// weak.Make is fatal, while AddCleanup only panics.
func collectable(p *byte) (ok bool) {
	defer func() { ok = recover() == nil }()
	runtime.AddCleanup(p, func(struct{}) {}, struct{}{}).Stop()
	return true
}
