package waits

import (
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A sweep chooses the waits for its census by their listings, and looks at no other:
//
//   - It leaves out a young wait, which no earlier sweep has seen. Most waits are too short to
//     be seen twice.
//   - Of a crowd at one lock it takes only a few, since they all lead to the same holder.
//   - It leaves out a wait at rest, which has lasted for the stall time and on which no report
//     is to come. To follow a weak pointer while the collector runs is to mark its target,
//     which would hide a lost sleeper from Go's goroutine-leak profile.
//
// If that census shows that the others matter, the sweep takes one of all the lasting waits.
// And whatever could bring a new report on a wait at rest stirs them all: the end of a long
// hold, of such a wait or of a cycle, or a change of settings.

const crowd = 16

// A place is what a listing says of its wait's place in a line.
type place struct {
	standing sys.Uint64 // changes under the wait's latch
	lock     sys.Uint64 // the address, as in [watch.Subject]
	seen     sys.Uint64 // when a sweep first saw it, or 0
}

// Any other standing than these is what resting() was when the wait came to rest.
const (
	notInLine = iota
	inLine
	onCycle // in line, and seen on a cycle, whose other waits may have come to rest
	firstRest
)

func (n *note) place() *place { return &n.byGoroutine.Value.place }

func (p *place) join(lock uintptr) {
	p.lock.StoreLight(uint64(lock))
	p.seen.StoreLight(0)
	p.standing.StoreLight(inLine)
}

// lasting reports whether a sweep before the one at the time now has seen the wait in line.
func (p *place) lasting(now time.Duration) bool {
	seen := time.Duration(p.seen.Load())
	return seen != 0 && seen != now && p.standing.Load() != notInLine
}

var stirs sys.Uint64

// resting returns the standing of the waits that have come to rest since the last stir.
func resting() uint64 { return firstRest + stirs.Load() }

// stir has a sweep come, and look at the waits that are at rest too.
func stir() {
	stirs.Add(1)
	wantSweep()
}

// takeStock returns the census for the sweep at the time now, with the misses, or nil if it
// would be empty. It also reports whether a young wait needs another sweep, and spaces
// out the sweeps.
func takeStock(rest uint64, checker *check.Checker, now time.Duration) (c *census, young bool) {
	missed, listed, chosen, cut, crowds := takeMisses(), 0, 0, false, map[uint64]int{}
	links := lastingLinks(now, func(p *place) bool {
		listed++
		if s := p.standing.Load(); s == notInLine || s == rest {
			return false
		}
		if p.seen.CompareAndSwap(0, uint64(now)) {
			young = true
			return false
		}
		lock := p.lock.Load()
		crowds[lock]++
		if crowds[lock] > crowd {
			cut = true
			return false
		}
		chosen++
		return true
	})
	if cut && len(links) < chosen {
		young = true // The few that stood for a crowd may have gone.
	}
	if len(links) > 0 || missed != nil {
		c = censusOf(links, checker)
		c.add(missed)
		c.partial = true
	}
	if c != nil && c.needsAll(crowds, now) {
		links = lastingLinks(now, func(p *place) bool { return p.lasting(now) })
		c = censusOf(links, checker)
		c.add(missed)
	}
	alarm.holdOff(now + time.Duration(listed)*gapPerListed + time.Duration(len(links))*gapPerLasting)
	return c, young
}

// lastingLinks copies the lasting waits among those that are wanted.
func lastingLinks(now time.Duration, wanted func(*place) bool) (links []Link) {
	for _, w := range listedWaits(wanted) {
		if l, ok := linkOf(w, true); ok && l.queued && l.note.place().lasting(now) {
			links = append(links, l)
		}
	}
	return links
}

// needsAll reports whether c can't be judged without the lasting waits that it lacks. crowds
// has the number of waits for each lock, but for those that are young or at rest.
func (c *census) needsAll(crowds map[uint64]int, now time.Duration) bool {
	waitsUnseen := func(h check.Hold) bool {
		if c.entrant[h.ID] != nil {
			return false
		}
		l, ok := edgeOf(h.ID)
		return ok && l.note.place().lasting(now)
	}
	for _, l := range c.entering {
		s := c.locks[l.Lock.Place]
		if l != s.entering[0] {
			continue
		}
		untimedCrowd := s.address == 0 && crowds[uint64(l.subject.Address())] > crowd
		if untimedCrowd || slices.ContainsFunc(s.holds, waitsUnseen) {
			return true
		}
	}
	if reportsStalls() {
		for _, s := range c.locks {
			if s.keptOutFor(stallAfter()) {
				return true
			}
		}
	}
	return false
}

// putToRest gives the standing rest to those of c's waits that had earned it at the time now.
func (c *census) putToRest(rest uint64, now time.Duration) {
	for _, l := range c.entering {
		s := c.locks[l.Lock.Place]
		judged := s.address == 0 || !reportsStalls() || !s.pending() && s.hold.long()
		if !judged || l.inBubble() || now < later(l.since, stallAfter()) {
			continue
		}
		l.ifWaiting(func(func()) {
			l.note.place().standing.Store(rest)
			if s.hold.blamed {
				setWanted(s.address, never)
			}
		})
	}
}
