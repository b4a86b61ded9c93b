package object

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A typeMap remembers what reflection has found out about types. It only grows,
// as the runtime's own set of types does, so that reading it writes nothing.
type typeMap[V any] [1 << typeMapBits]sys.Pointer[typeEntry[V]]

const typeMapBits = 9

type typeEntry[V any] struct {
	typ   sys.Cell[unsafe.Pointer]
	value sys.Cell[V]
	next  sys.Cell[*typeEntry[V]]
}

func (m *typeMap[V]) chain(typ unsafe.Pointer) *sys.Pointer[typeEntry[V]] {
	return &m[sys.Mix(uintptr(typ))>>(64-typeMapBits)]
}

// find returns the entry for typ that is e or comes after it, or nil.
func (e *typeEntry[V]) find(typ unsafe.Pointer) *typeEntry[V] {
	for e != nil && e.typ.Get() != typ {
		e = e.next.Get()
	}
	return e
}

// get returns typ's value, which it learns from its first caller.
func (m *typeMap[V]) get(typ unsafe.Pointer, learn func() V) V {
	for chain := m.chain(typ); ; {
		first := chain.Load()
		if e := first.find(typ); e != nil {
			return e.value.Get()
		}
		e := new(typeEntry[V])
		e.typ.Set(typ)
		e.value.Set(learn())
		e.next.Set(first)
		chain.CompareAndSwap(first, e)
	}
}
