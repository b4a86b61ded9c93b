package waits

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A census is the registry and the checker's holds, read a stripe at a time.
type census struct {
	locks    map[uint64]*sighting // by place
	serials  map[*watch.Wait]uint64
	entering []Link           // in the order of their goroutines
	entrant  map[sys.ID]*Link // by goroutine, and by owner
	holders  map[sys.ID]bool  // by goroutine or owner
}

// A sighting is one lock in a census.
type sighting struct {
	name              names.Lock
	holds             []check.Hold
	entering, waiting []*Link
	account           *account      // nil unless a timed wait was seen
	since             time.Duration // the account's, read before the holders were
	miss              *miss
}

// takeCensus leaves out the waits that are not in earlier, unless that is nil.
func takeCensus(checker *check.Checker, earlier *census) *census {
	var holds []check.Hold
	if checker != nil {
		holds = checker.Holds(0)
	}
	links := allWaits()
	slices.SortFunc(links, func(a, b Link) int { return cmp.Compare(a.Goroutine, b.Goroutine) })
	c := &census{
		locks: map[uint64]*sighting{}, serials: make(map[*watch.Wait]uint64, len(links)), entering: make([]Link, 0, len(links)),
		entrant: make(map[sys.ID]*Link, len(links)), holders: map[sys.ID]bool{},
	}
	names.Subscribe()
	for _, h := range holds {
		s := c.sight(h.Lock.Place, func() names.Lock { return h.Lock })
		s.holds = append(s.holds, h)
	}
	for i := range links {
		l := &links[i]
		switch c.serials[l.wait] = l.serial; {
		case earlier != nil && earlier.serials[l.wait] != l.serial:
		case l.blocked():
			s := c.sight(l.Lock.Place, l.name)
			s.entering, c.entering = append(s.entering, l), append(c.entering, *l)
			c.entrant[l.Goroutine], c.entrant[l.ID.Principal()] = l, l
			if l.account != nil && s.account == nil {
				s.account, s.since = l.account, l.account.heldSince()
			}
		case !l.queued && !l.onCond:
			s := c.sight(l.Lock.Place, l.name)
			s.waiting = append(s.waiting, l)
		}
	}
	for _, s := range c.locks {
		s.askLock()
		slices.SortFunc(s.holds, func(a, b check.Hold) int { return cmp.Compare(a.ID, b.ID) })
		for _, h := range s.holds {
			c.holders[h.ID.Principal()] = true
		}
	}
	return c
}

func (c *census) sight(place uint64, name func() names.Lock) *sighting {
	if c.locks[place] == nil {
		c.locks[place] = &sighting{name: name()}
	}
	return c.locks[place]
}

// askLock adds the holders that the lock itself knows and the checker doesn't.
func (s *sighting) askLock() {
	waits := slices.Concat(s.entering, s.waiting)
	if len(waits) == 0 {
		return
	}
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

// cycles returns those of any sort, or only the certain ones. They may not stand.
func (c *census) cycles(certainOnly bool) []*Cycle {
	cycles := (&search{census: c, certainOnly: certainOnly, budget: unlimited}).cycles(c.entering...)
	for _, cycle := range cycles {
		cycle.startAtYoungest()
	}
	return cycles
}
