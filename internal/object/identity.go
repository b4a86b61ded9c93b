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

// An ID names an object's monitor. The zero value is the nil object.
type ID struct {
	addr unsafe.Pointer
	// typ is the type of a pointer, which tells a struct from its first field.
	// It is nil for a map or a channel, and embedded when addr is a Monitor.
	typ unsafe.Pointer
}

var embedded = unsafe.Pointer(new(byte))

var (
	ofMonitor Embedding
	monitorIn func(obj any) (m *lock.Lock, has bool)
)

// Know tells this package of the public Monitor type, as the program starts. in
// returns the lock of the one that a value is or embeds.
func Know(monitor reflect.Type, in func(obj any) (m *lock.Lock, has bool)) {
	ofMonitor.Wanted, monitorIn = []reflect.Type{monitor}, in
}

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

// indirect is the typ of a shape that leads nowhere, since the type embeds its
// Monitor through a pointer.
var indirect = unsafe.Pointer(new(byte))

var shapes typeMap[shape]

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

// classify is Of by reflection. It notes the shape of a type that it accepts.
func classify(obj any) ID {
	o := words(obj)
	v := reflect.ValueOf(obj)
	switch v.Kind() {
	case reflect.Invalid:
		return ID{}
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan:
		if v.IsNil() {
			return ID{}
		}
	}
	// Where embedded locks make Lock ambiguous, there is none to hide the Monitor.
	_, locks := obj.(sync.Locker)
	if m, has := monitorOf(obj); has && (!locks || ofMonitor.Decides(obj)) {
		if m == nil {
			panic(notLockable(obj, "embeds its Monitor through a nil pointer; set the pointer, or embed by value"))
		}
		shapes.get(o.typ, func() shape {
			if v.Kind() == reflect.Pointer && embedsMonitorByValue(v.Type().Elem()) {
				return shape{uintptr(unsafe.Pointer(m)) - uintptr(o.addr), embedded}
			}
			return shape{typ: indirect}
		})
		return ID{unsafe.Pointer(m), embedded}
	}
	if locks {
		panic(notLockable(obj, "has a Lock method of its own, which this call would not exclude; "+
			"call that, or embed a Monitor in its place"))
	}
	switch v.Kind() {
	case reflect.Map, reflect.Chan:
		shapes.get(o.typ, func() shape { return shape{} })
		return ID{addr: o.addr}
	case reflect.Pointer:
		if v.Type().Elem().Size() == 0 {
			panic(notLockable(obj, "points to a zero-size value, whose address others share; give the type a field"))
		}
		fallthrough
	case reflect.UnsafePointer:
		shapes.get(o.typ, func() shape { return shape{typ: o.typ} })
		return o
	case reflect.Slice, reflect.Func:
		panic(notLockable(obj, "has no identity; pass a pointer to the variable that holds it"))
	}
	panic(notLockable(obj, "has no identity; pass a pointer to it, or use Keyed to lock by value"))
}

// monitorOf returns nil if the way to obj's Monitor leads through a nil pointer.
func monitorOf(obj any) (m *lock.Lock, has bool) {
	defer func() { _ = recover() }()
	has = true
	return monitorIn(obj)
}

func notLockable(obj any, why string) error {
	return fmt.Errorf("%w: a value of type %T %s", lock.ErrNotLockable, obj, why)
}

func (o ID) hash() uint64 { return sys.Mix(uintptr(o.addr) + 31*uintptr(o.typ)) }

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
