package check

import (
	"cmp"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Declaration is the field or variable that a lock is. The command works it
// out from the source.
type Declaration struct {
	Name string // such as "Stream.stateLock"
	ID   uint64 // tells it from others of that name; not 0
}

func (a *about) declaration() (d Declaration) {
	if cell := a.declared.Load(); cell != nil {
		d = cell.Get()
	}
	return d
}

// Declare says what the lock at place is, which id has just taken. The first
// word on a lock stands. From then on its order is checked by declaration too.
func (c *Checker) Declare(place uint64, id sys.ID, mode Mode, d Declaration) {
	var news []*novelty
	var taken use
	s := c.latch(id)
	if n := s.find(id, place, mode); n != nil && n.Value.lock.Get().about.declared.Load() == nil {
		cell := new(sys.Cell[Declaration])
		cell.Set(d)
		taken = n.Value.use()
		taken.lock.about.declared.CompareAndSwap(nil, cell)
		if older := n.Value.older.Get(); older != nil && n.Value.ordered.Get() {
			news = c.novelties(nil, byDeclaration, older, taken.lock)
		}
	}
	s.latch.Unlock()
	c.consider(news, taken)
}

// DeclaredAt returns the name of the lock that is held at place, or "".
func DeclaredAt(place uint64) (name string) {
	if c := Active(); c != nil {
		c.eachStripe(func(s *stripe) {
			for n := range s.byPlace.at(place) {
				if a := n.Value.lock.Get().about; !a.gone() {
					name = cmp.Or(name, a.declaration().Name)
					break
				}
			}
		})
	}
	return name
}
