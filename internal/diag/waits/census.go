package waits

import (
	"cmp"
	"slices"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A census is a copy of some waits and of the checker's holds, grouped by lock. It is read
// a stripe at a time, so its parts are from different instants.
type census struct {
	locks    map[uint64]*sighting   // by place
	serials  map[*watch.Wait]uint64 // which use of each Wait was seen
	entering []*Link                // the blocked waits, in the order of their goroutines
	entrant  map[sys.ID]*Link       // the same waits, by goroutine and by owner
	holders  map[sys.ID]bool        // the goroutines and owners that are known to hold a lock
	partial  bool                   // it may lack lasting waits: see stock.go
}

// A sighting is one lock in a census.
type sighting struct {
	name              names.LockName
	holds             []check.Hold
	entering, waiting []*Link // those blocked on the lock, and those that wait for a condition
	address           uintptr // as in [watch.Subject]; 0 if nobody was kept out
	hold              tenure  // the hold that is in the way, read before the holders were
	onCycle           bool
	miss              *miss
}

// takeCensus takes a census of all the waits. If earlier is not nil, it keeps only those
// that were in earlier too.
func takeCensus(checker *check.Checker, earlier *census) *census {
	links := allWaits()
	if earlier != nil {
		links = slices.DeleteFunc(links, func(l Link) bool { return earlier.serials[l.wait] != l.serial })
	}
	return censusOf(links, checker)
}

// censusOf groups links by lock, times the hold that is in the way of each lock, and finds
// its holders. checker is nil if Check is off.
func censusOf(links []Link, checker *check.Checker) *census {
	var holds []check.Hold
	if checker != nil {
		holds = checker.Holds(0)
	}
	c := &census{
		locks: map[uint64]*sighting{}, serials: make(map[*watch.Wait]uint64, len(links)),
		entrant: make(map[sys.ID]*Link, len(links)), holders: map[sys.ID]bool{},
	}
	watch.Subscribe()
	for _, h := range holds {
		s := c.sight(h.Lock.Place, func() names.LockName { return h.Lock })
		s.holds = append(s.holds, h)
	}
	ordered := make([]*Link, len(links))
	for i := range links {
		ordered[i] = &links[i]
	}
	slices.SortFunc(ordered, func(a, b *Link) int { return cmp.Compare(a.Goroutine, b.Goroutine) })
	var wanted []*sighting
	for _, l := range ordered {
		if _, twice := c.serials[l.wait]; twice {
			continue
		}
		c.serials[l.wait] = l.serial
		blocked := l.blocked()
		if !blocked && l.queued {
			continue
		}
		s := c.sight(l.Lock.Place, l.name)
		if len(s.entering)+len(s.waiting) == 0 {
			wanted = append(wanted, s)
		}
		if blocked {
			s.entering, c.entering = append(s.entering, l), append(c.entering, l)
			c.entrant[l.Goroutine], c.entrant[l.ID.Principal()] = l, l
		} else {
			s.waiting = append(s.waiting, l)
		}
	}
	for _, s := range wanted {
		s.timeHold()
		s.askLock()
	}
	for _, s := range c.locks {
		slices.SortFunc(s.holds, func(a, b check.Hold) int { return cmp.Compare(a.ID, b.ID) })
		for _, h := range s.holds {
			c.holders[h.ID] = true
		}
	}
	return c
}

// longest returns the entrant that has waited longest, or nil. It leaves out those whose
// long wait is no stall.
func (s *sighting) longest() (oldest *Link) {
	for _, l := range s.entering {
		if l.canStall() && (oldest == nil || l.since < oldest.since) {
			oldest = l
		}
	}
	return oldest
}

func (s *sighting) timeHold() {
	if l, now := s.longest(), sys.Now(); l != nil && now > 0 {
		s.address, s.hold = l.subject.Address(), timeHold(l.subject, l.since, now)
	}
}

// sight returns the sighting of the lock at place, and adds one if need be.
func (c *census) sight(place uint64, name func() names.LockName) *sighting {
	if c.locks[place] == nil {
		c.locks[place] = &sighting{name: name()}
	}
	return c.locks[place]
}

// askLock adds the holders that the lock itself knows and the checker doesn't.
func (s *sighting) askLock() {
	waits := slices.Concat(s.entering, s.waiting)
	ids, reading := []sys.ID{waits[0].subject.Holder()}, false
	// A writer that waits for readers is in the others' way, but is no holder.
	if i := slices.IndexFunc(waits, func(l *Link) bool { return l.forReaders }); i >= 0 {
		ids, _ = waits[i].subject.Readers(unlimited)
		reading = true
	}
	s.addHolders(ids, reading)
}

func (s *sighting) addHolders(ids []sys.ID, reading bool) {
	known := map[sys.ID]bool{0: true}
	for _, h := range s.holds {
		known[h.ID] = true
	}
	for _, id := range ids {
		if !known[id] {
			s.holds = append(s.holds, check.Hold{Lock: s.name, ID: id, Reading: reading})
		}
	}
}

// cycles returns the cycles in the census, or only the certain ones. The caller must check
// that each still stands.
func (c *census) cycles(certainOnly bool) []*Cycle {
	var roots []Link
	for _, l := range c.entering {
		if c.holders[l.Goroutine] || c.holders[l.ID] || l.forReaders {
			roots = append(roots, *l)
		}
	}
	cycles := (&search{census: c, certainOnly: certainOnly}).cycles(roots...)
	for _, cycle := range cycles {
		cycle.startAtYoungest(0)
	}
	return cycles
}
