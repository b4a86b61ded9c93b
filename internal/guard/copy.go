package guard

import (
	"fmt"
	"reflect"
)

// Copy returns a copy of the value, for the lock's holder. It fails if the copy would
// share a map or a slice with the value, since that could then be read with no lock.
func (c *Cell[T]) Copy() (value T, err error) {
	if !c.copyable {
		var found search
		found.visit(reflect.ValueOf(&c.Value).Elem())
		if found.shared != nil {
			return value, fmt.Errorf("synchronized: Load of a Guarded[%v] would share a %v, which could then be read with no lock; "+
				"read or clone it inside Do", reflect.TypeFor[T](), found.shared)
		}
		c.copyable = !found.varies
	}
	return c.Value, nil
}

// A search looks through a value for a map or a slice, and follows no pointer.
type search struct {
	shared reflect.Type // one that it has found
	varies bool         // it has met an interface, so another value could give another result
}

func (s *search) visit(v reflect.Value) {
	switch v.Kind() {
	case reflect.Map, reflect.Slice:
		s.shared = v.Type()
	case reflect.Interface:
		s.varies = true
		s.visit(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			s.visit(v.Field(i))
		}
	case reflect.Array:
		// Without an interface, the first element speaks for all.
		for i := 0; i < v.Len() && (i == 0 || s.varies); i++ {
			s.visit(v.Index(i))
		}
	}
}
