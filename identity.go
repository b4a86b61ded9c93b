package synchronized

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// An identity names an object's monitor. The zero value is the nil object.
type identity struct {
	addr unsafe.Pointer
	// typ is the type of a pointer, which tells a struct from its first field.
	// It is nil for a map or a channel, and embedded when addr is a Monitor.
	typ unsafe.Pointer
}

var embedded = unsafe.Pointer(new(byte))

type hasMonitor interface{ monitor() *Monitor }

// words returns the two halves of an interface value.
func words(obj any) identity {
	w := (*[2]unsafe.Pointer)(unsafe.Pointer(&obj))
	return identity{addr: w[1], typ: w[0]}
}

// A shape leads from the words of any non-nil value of one type to its identity.
type shape struct {
	offset uintptr
	typ    unsafe.Pointer
}

// indirect is the typ of a shape that leads nowhere, since the type embeds its
// Monitor through a pointer.
var indirect = unsafe.Pointer(new(byte))

var shapes typeMap[shape]

// isPlain is a quick way to learn, in most cases, that the words of an object
// are its identity.
func (o identity) isPlain() bool {
	e := shapes.chain(o.typ).Load()
	return e != nil && e.value.Get().typ == o.typ && o.addr != nil
}

// identify returns the identity of obj, or panics with ErrNotLockable.
func identify(obj any) identity {
	o := words(obj)
	if e := shapes.chain(o.typ).Load().find(o.typ); e != nil && o.addr != nil {
		if s := e.value.Get(); s.typ != indirect {
			return identity{unsafe.Add(o.addr, s.offset), s.typ}
		}
	}
	return classify(obj)
}

// classify is identify by reflection. It notes the shape of a type that it accepts.
func classify(obj any) identity {
	o := words(obj)
	v := reflect.ValueOf(obj)
	switch v.Kind() {
	case reflect.Invalid:
		return identity{}
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan:
		if v.IsNil() {
			return identity{}
		}
	}
	// Where embedded locks make Lock ambiguous, there is none to hide the Monitor.
	_, locks := obj.(sync.Locker)
	if x, ok := obj.(hasMonitor); ok && (!locks || ofMonitor.decides(obj)) {
		m := monitorOf(x)
		if m == nil {
			panic(notLockable(obj, "embeds its Monitor through a nil pointer; set the pointer, or embed by value"))
		}
		shapes.get(o.typ, func() shape {
			if v.Kind() == reflect.Pointer && embedsMonitorByValue(v.Type().Elem()) {
				return shape{uintptr(unsafe.Pointer(m)) - uintptr(o.addr), embedded}
			}
			return shape{typ: indirect}
		})
		return identity{unsafe.Pointer(m), embedded}
	}
	if locks {
		panic(notLockable(obj, "has a Lock method of its own, which this call would not exclude; "+
			"call that, or embed a Monitor in its place"))
	}
	switch v.Kind() {
	case reflect.Map, reflect.Chan:
		shapes.get(o.typ, func() shape { return shape{} })
		return identity{addr: o.addr}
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

// monitorOf returns nil if the way to x's Monitor leads through a nil pointer.
func monitorOf(x hasMonitor) *Monitor {
	defer func() { _ = recover() }()
	return x.monitor()
}

func notLockable(obj any, why string) error {
	return fmt.Errorf("%w: a value of type %T %s", ErrNotLockable, obj, why)
}

func (o identity) hash() uint64 { return sys.Mix(uintptr(o.addr) + 31*uintptr(o.typ)) }

// Object implements [names.ObjectKey].
func (o identity) Object() names.Object {
	var obj any
	*(*[2]unsafe.Pointer)(unsafe.Pointer(&obj)) = [2]unsafe.Pointer{o.typ, o.addr}
	return names.Object{Addr: o.addr, Type: reflect.TypeOf(obj)}
}

// compare is the order in which DoAll enters. Objects don't move: passing one
// to this package puts it on the heap.
func (o identity) compare(p identity) int {
	return cmp.Or(cmp.Compare(uintptr(o.addr), uintptr(p.addr)), cmp.Compare(uintptr(o.typ), uintptr(p.typ)))
}
