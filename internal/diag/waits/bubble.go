package waits

import (
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// No sweep can be started from a testing/synctest bubble, and no sweep can wake anyone in
// one. So in a bubble, whoever puts a sleeper in a line looks for a certain cycle at once.
// If several goroutines close a cycle together, the last of them sees the others' waits.

// examineHolder looks for certain cycles through l's holder, and resolves them. Any cycle
// that a new sleeper of l has closed passes through that holder. A writer that waits for
// readers counts as the holder, since it has the turnstile.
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
		// A writer can close a cycle through each reader, so go on until a cycle can't be broken.
		gone, fresh := c.resolve()
		if fresh {
			sys.Go(func() { c.explain(allStacks()).Deliver() })
		}
		if !gone {
			return
		}
	}
}

// A shortcut leads from one wait to a later one in its chain. Without shortcuts a chain
// would cost the square of its length, as each newcomer walked all of it.
//
// While the later wait lasts, no wait between the two can get its lock. So the shortcut is
// good until that wait ends or some call gives up.
type shortcut struct {
	from, to uint64 // the serials of the two waits
	waiter   sys.ID // the goroutine of the later wait
	note     *note  // the note of the later wait
	givenUp  uint64 // the value of givenUp when the shortcut was made
}

// givenUp counts the calls that have left a line without the lock.
var givenUp sys.Uint64

// leadsNowhere reports true if the chain of waits from first is known to end, so that no
// search is needed. It then leaves shortcuts to that end. It reports false if the chain
// loops, or branches at a wait for readers.
func leadsNowhere(first Link) bool {
	era, seen, path := givenUp.Load(), map[*note]bool{}, []Link{first}
	for more := true; more; {
		last := &path[len(path)-1]
		if seen[last.note] || last.forReaders {
			return false
		}
		seen[last.note] = true
		var next Link
		next, more = last.follow(era)
		if more {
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

// follow returns a later wait in l's chain of strict waits, if there is one. era is the
// value of givenUp that a shortcut must have been made under.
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
