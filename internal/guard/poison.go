package guard

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// ErrPoisoned is what every [Poison] wraps.
var ErrPoisoned = errors.New("synchronized: poisoned Guarded")

// A Poison is the error of a value whose section didn't return.
type Poison struct{ section uintptr } // 0 for a decoding that failed midway

// PoisonBy poisons the value, unless an earlier section has, for the lock's holder.
// section is the user's function that didn't return. Only the address of its code is
// kept, so that a closure can stay on its caller's stack.
func (s *State) PoisonBy(section any) {
	if s.Poison == nil {
		s.Poison = &Poison{uintptr(reflect.ValueOf(section).UnsafePointer())}
	}
}

// PoisonByDecoding is PoisonBy for a decoder that has failed after it began to write.
func (s *State) PoisonByDecoding() { s.Poison = new(Poison) }

// Error names the section without any directory, since errors reach a service's clients.
func (p *Poison) Error() string {
	const remedy = "so the value may be half changed; mend it with Repair, or replace it with Store"
	if p.section == 0 {
		return fmt.Sprintf("%v: UnmarshalJSON failed midway, %s", ErrPoisoned, remedy)
	}
	f := runtime.FuncForPC(p.section)
	where, isMethodValue := strings.CutSuffix(path.Base(f.Name()), "-fm")
	if f != nil && !isMethodValue { // The compiler wraps a method value in code that has no line.
		file, line := f.FileLine(p.section)
		where += fmt.Sprintf(" (%s:%d)", path.Base(file), line)
	}
	return fmt.Sprintf("%v: the section %s panicked or called Goexit, %s", ErrPoisoned, where, remedy)
}

func (*Poison) Unwrap() error { return ErrPoisoned }
