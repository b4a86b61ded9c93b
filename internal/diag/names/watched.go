package names

import (
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Of returns the name of l. For a table's lock it reads the key, so the caller must either
// have seen that key itself or have called [watch.Subscribe].
func Of(l watch.Description) LockName {
	name := LockName{Place: l.Place, Address: uintptr(l.Place)}
	if l.InTable {
		name = InTable(l.Place, l.Key, l.Class.ShowsKeys.Get())
	}
	name.Class = l.Class.Name.Get()
	if l.Type != "" {
		name.Type = l.Type
	}
	return name
}

// DefaultClass is the name under which the locks that have no class are counted.
const DefaultClass = "default"

// Aside is Of for a user's goroutine that may not have seen the key. Subscribing would hide
// that goroutine's races, so under the race detector another goroutine does the reading.
func Aside(l watch.Description) LockName {
	if !sys.Race || !l.InTable {
		return Of(l)
	}
	var name sys.Cell[LockName]
	var reading sys.Latch
	reading.Lock()
	go func() {
		watch.Subscribe()
		name.Set(Of(l))
		watch.Publish()
		reading.Unlock()
	}()
	reading.Lock()
	return name.Get()
}
