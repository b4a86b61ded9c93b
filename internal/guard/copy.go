package guard

import (
	"fmt"
	"reflect"
)

// CheckCopy is for g's holder. If a copy of the value would share a map or a slice
// with it, which could then be read with no lock, CheckCopy unlocks and fails.
func CheckCopy[T any](g *Guard, c *Cell[T]) error {
	var found search
	found.visit(reflect.ValueOf(&c.Value).Elem())
	if found.shared != nil {
		g.Unlock()
		return fmt.Errorf("synchronized: Load of a Guarded[%v] would share a %v, which could then be read with no lock; "+
			"read or clone it inside Do", reflect.TypeFor[T](), found.shared)
	}
	c.Copyable = !found.varies
	return nil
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
