package names

import "github.com/go-synchronized/synchronized/internal/watch"

// Of describes l. For a table's lock it reads the key, which the caller must have
// seen itself, or else have called [Subscribe] for.
func Of(l watch.Lock) Lock {
	name := Lock{Place: l.Place, Address: uintptr(l.Place)}
	if l.InTable {
		name = InTable(l.Place, l.Key)
	}
	if name.Class = l.Class.Name.Get(); l.Type != "" {
		name.Type = l.Type
	}
	return name
}
