package object

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// An ID names an object's monitor.
type ID struct {
	addr unsafe.Pointer
	// typ is the type of a pointer to the object's base, which tells a struct from its first field.
	// It is nil for a map or a channel, and embedded when addr is a Monitor.
	typ unsafe.Pointer
}

var embedded = unsafe.Pointer(new(byte))

var (
	ofMonitor Embedding
	monitorIn func(obj any) (m *lock.Lock, has bool)
)

// Know tells this package of the public Monitor type, as the program starts. The function
// in returns the lock of the Monitor that a value is or embeds.
func Know(monitor reflect.Type, in func(obj any) (m *lock.Lock, has bool)) {
	ofMonitor.Wanted, monitorIn = []reflect.Type{monitor}, in
}

func monitorType() reflect.Type { return ofMonitor.Wanted[0] }

// words returns the two halves of an interface value.
func words(obj any) ID {
	w := (*[2]unsafe.Pointer)(unsafe.Pointer(&obj))
	return ID{addr: w[1], typ: w[0]}
}

// A shape leads from the words of any non-nil value of one type to its identity.
type shape struct {
	offset uintptr
	typ    unsafe.Pointer
}

func (s shape) lead(words ID) ID { return ID{unsafe.Add(words.addr, s.offset), s.typ} }

// indirect is the typ of a shape that can't lead to an identity by an offset, since the
// type embeds its Monitor through a pointer.
var indirect = unsafe.Pointer(new(byte))

var shapes typeMap[shape]

// ownBases has some of the types whose values are their own IDs. Finding a type there takes one
// load, where finding its shape takes three. The first type to take a place keeps it.
var ownBases [1024]sys.Pointer[byte]

func ownBasePlace(typ unsafe.Pointer) *sys.Pointer[byte] {
	const spacing = 32 // No two types are closer.
	return &ownBases[uintptr(typ)/spacing%uintptr(len(ownBases))]
}

// isOwnBase reports true if the words o are known to be an ID as they are.
func (o ID) isOwnBase() bool {
	return ownBasePlace(o.typ).LoadLight() == (*byte)(o.typ) && o.addr != nil
}

// Of returns the ID of obj, or panics with ErrNotLockable.
func Of(obj any) ID {
	o := words(obj)
	if e := shapes.chain(o.typ).Load().find(o.typ); e != nil && o.addr != nil {
		if s := e.value.Get(); s.typ != indirect {
			return s.lead(o)
		}
	}
	return classify(obj)
}

// IsNil reports whether obj is nil, or holds a nil pointer, map or channel.
func IsNil(obj any) bool {
	switch v := reflect.ValueOf(obj); v.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan:
		return v.IsNil()
	}
	return obj == nil
}

// classify is Of for nil, for a type that is new or refused, and for an indirect shape.
func classify(obj any) ID {
	if IsNil(obj) {
		panic(notLockable(obj, "is nil, and so has no monitor; make it first, or pass a pointer to the variable that holds it"))
	}
	o := words(obj)
	s := shapes.get(o.typ, func() shape { return shapeOf(obj) })
	if s.typ == o.typ {
		ownBasePlace(o.typ).CompareAndSwap(nil, (*byte)(o.typ))
	}
	if s.typ != indirect {
		return s.lead(o)
	}
	m, has := monitorOf(obj)
	if !has {
		m, _ = monitorOf(withMethods(obj))
	}
	if m == nil {
		panic(notLockable(obj, "embeds its Monitor through a nil pointer; set the pointer, or embed by value"))
	}
	return ID{unsafe.Pointer(m), embedded}
}

// shapeOf returns the shape of obj's type, or panics with ErrNotLockable.
func shapeOf(obj any) shape {
	t, methods := reflect.TypeOf(obj), withMethods(obj)
	_, hasMonitor := monitorOf(methods)
	if name := ownLocking(t, hasMonitor); name != "" {
		panic(notLockable(obj, fmt.Sprintf("is or embeds a %s, whose own methods this call would not exclude; %s", name, remedies[name])))
	}
	// Where embedded locks make Lock ambiguous, there is none to hide the Monitor.
	if _, locks := methods.(sync.Locker); locks && !(hasMonitor && ofMonitor.Decides(methods)) {
		panic(notLockable(obj, "has a Lock method of its own, which this call would not exclude; "+
			"call that, or embed a Monitor in its place"))
	}
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOfPointer(obj)
	case reflect.UnsafePointer:
		return shape{typ: words(obj).typ}
	case reflect.Map, reflect.Chan:
		return shape{}
	case reflect.Slice, reflect.Func:
		panic(notLockable(obj, "has no identity; pass a pointer to the variable that holds it"))
	}
	if hasMonitor {
		return shape{typ: indirect}
	}
	panic(notLockable(obj, "has no identity; pass a pointer to it, or use Keyed to lock by value"))
}

func shapeOfPointer(obj any) shape {
	t := reflect.TypeOf(obj).Elem()
	if t.Size() == 0 {
		panic(notLockable(obj, "points to a zero-size value, whose address others share; give the type a field"))
	}
	bases := basesOf(t, 0)
	if len(bases) > 1 {
		panic(notLockable(obj, fmt.Sprintf("embeds both %v and %v, which have a monitor each, and this call can't exclude both; "+
			"pass a pointer to one of them, or give the other a field name", bases[0].typ, bases[1].typ)))
	}
	if len(bases) == 0 {
		return shape{typ: words(obj).typ} // It points to a variable that refers to a lock.
	}
	switch b := bases[0]; {
	case b.typ == monitorType():
		return shape{b.offset, embedded}
	case b.typ == t:
		return shape{typ: words(obj).typ}
	case b.typ.Kind() == reflect.Pointer:
		return shape{typ: indirect}
	default:
		return shape{b.offset, words(reflect.Zero(reflect.PointerTo(b.typ)).Interface()).typ}
	}
}

// withMethods converts a value of a named pointer type, which has no methods, to the
// plain pointer type, which has those of what it points to.
func withMethods(obj any) any {
	if v := reflect.ValueOf(obj); v.Kind() == reflect.Pointer {
		return v.Convert(reflect.PointerTo(v.Type().Elem())).Interface()
	}
	return obj
}

// monitorOf returns the lock of the Monitor that obj is or embeds, and whether its type has
// one. The lock is nil if the way to it leads through a nil pointer.
func monitorOf(obj any) (m *lock.Lock, has bool) {
	defer func() { _ = recover() }()
	has = true
	return monitorIn(obj)
}

func notLockable(obj any, why string) error {
	return fmt.Errorf("%w: a value of type %T %s", lock.ErrNotLockable, obj, why)
}

// hash is also how diagnostics tell objects apart, so two must hardly ever share one. The shift sees to that,
// since two types often lie just as far apart as two objects do.
func (o ID) hash() uint64 { return (uint64(uintptr(o.addr)) + uint64(uintptr(o.typ))<<32) * sys.Golden }

// Hash is the same for as long as o's object lives, if that is on the heap.
func (o ID) Hash() uint32 { return uint32(o.hash() >> 32) }

// Object implements [names.ObjectKey].
func (o ID) Object() names.Object {
	var obj any
	*(*[2]unsafe.Pointer)(unsafe.Pointer(&obj)) = [2]unsafe.Pointer{o.typ, o.addr}
	return names.Object{Addr: o.addr, Type: reflect.TypeOf(obj)}
}

// compare is the order in which DoAll enters. Objects don't move: passing one
// to this package puts it on the heap.
func (o ID) compare(p ID) int {
	return cmp.Or(cmp.Compare(uintptr(o.addr), uintptr(p.addr)), cmp.Compare(uintptr(o.typ), uintptr(p.typ)))
}
