package lock

import (
	"slices"
	"sync"
	"weak"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
)

var classes struct {
	sync.Mutex
	made []weak.Pointer[Class]
}

// Register makes the new class c a user's: its locks are checked as one, and it
// is among the [Classes] for as long as it lives.
func (c *Class) Register() {
	c.tag.Set(check.NewTag(names.Lock{}, nil))
	names.Publish()
	classes.Lock()
	defer classes.Unlock()
	if made := classes.made; len(made) == cap(made) {
		made = slices.DeleteFunc(made, func(p weak.Pointer[Class]) bool { return p.Value() == nil })
		classes.made = append(make([]weak.Pointer[Class], 0, 2*len(made)+8), made...)
	}
	classes.made = append(classes.made, weak.Make(c))
}

// Classes returns those that users have made and still have, oldest first.
func Classes() (live []*Class) {
	classes.Lock()
	defer classes.Unlock()
	for _, p := range classes.made {
		if c := p.Value(); c != nil {
			live = append(live, c)
		}
	}
	return live
}
