package names

import (
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Of describes l. For a table's lock it reads the key, which the caller must have
// seen itself, or else have called [Subscribe] for.
func Of(l watch.Lock) Lock {
	name := Lock{Place: l.Place, Address: uintptr(l.Place)}
	if l.InTable {
		name = InTable(l.Place, l.Key, l.Class.ShowsKeys.Get())
	}
	if name.Class = l.Class.Name.Get(); l.Type != "" {
		name.Type = l.Type
	}
	return name
}

// DefaultClass is the name under which the locks that have no class are counted.
const DefaultClass = "default"

// Aside is Of for a user's goroutine that may not have seen the key. Subscribing would
// hide that goroutine's races, so under the race detector another does the reading.
func Aside(l watch.Lock) Lock {
	if !sys.Race || !l.InTable {
		return Of(l)
	}
	var name sys.Cell[Lock]
	var reading sys.Latch
	reading.Lock()
	go func() {
		Subscribe()
		name.Set(Of(l))
		Publish()
		reading.Unlock()
	}()
	reading.Lock()
	return name.Get()
}
