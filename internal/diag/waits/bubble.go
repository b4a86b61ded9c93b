package waits

import (
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// No sweep can be started from a testing/synctest bubble, nor wake anyone in it. So
// there, whoever puts a sleeper in a line looks for a certain cycle at once. Of
// several that close one together, the last sees the others.

// examineHolder looks for cycles through l's holder, which is on any that a new
// sleeper of l has closed. A writer that waits for readers is that holder itself.
func examineHolder(l watch.Subject) {
	sys.Barrier() // Whoever takes the lock after its holder is read here must find the sleeper in line.
	for holder := l.Holder(); holder != 0 && !holder.IsProxy(); {
		first, ok := edgeOf(holder)
		if !ok || leadsNowhere(first) {
			return
		}
		c := (&search{certainOnly: true}).through(first)
		if c == nil {
			return
		}
		c.startAtYoungest(sys.Self())
		// A writer can close a cycle through each reader, so go on until one stays.
		gone, fresh := c.resolve()
		if fresh {
			sys.Go(func() { c.explain(allStacks()).Deliver() })
		}
		if !gone {
			return
		}
	}
}

// A shortcut leads from one wait to a later one in its chain. Without them a chain
// would cost the square of its length, as each newcomer walked all of it.
//
// While the later wait lasts, none between them can get its lock. So the chain
// stands, unless someone has given up.
type shortcut struct {
	from, to uint64 // serials
	waiter   sys.ID
	note     *note
	givenUp  uint64
}

// givenUp counts the calls that have left a line without the lock.
var givenUp sys.Uint64

// leadsNowhere reports true only if the chain from first has an end.
func leadsNowhere(first Link) bool {
	era, seen, path := givenUp.Load(), map[*note]bool{}, []Link{first}
	for more := true; more; {
		last := &path[len(path)-1]
		if seen[last.note] || last.forReaders {
			return false
		}
		seen[last.note] = true
		var next Link
		if next, more = last.follow(era); more {
			path = append(path, next)
		}
	}
	last := path[len(path)-1]
	for _, l := range path[:len(path)-1] {
		s := new(sys.Cell[shortcut])
		s.Set(shortcut{from: l.serial, to: last.serial, waiter: last.Goroutine, note: last.note, givenUp: era})
		l.note.shortcut.Store(s)
	}
	return true
}

// follow returns a later wait in l's chain of certain waits, if there is one.
func (l *Link) follow(era uint64) (Link, bool) {
	if cell := l.note.shortcut.Load(); cell != nil {
		if s := cell.Get(); s.from == l.serial && s.givenUp == era {
			if to, ok := edgeOf(s.waiter); ok && to.note == s.note && to.serial == s.to {
				steps.Add(1)
				return to, true
			}
		}
	}
	holder := l.subject.Holder()
	if !l.strict || holder == 0 || holder.IsProxy() {
		return Link{}, false
	}
	steps.Add(1)
	next, ok := edgeOf(holder)
	// The holder may have released the lock before it began to wait.
	return next, ok && l.subject.Holder() == holder
}
