package waits

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// ageOf returns the least that h, one of s's holds, is known to have lasted.
func (s *sighting) ageOf(h check.Hold) time.Duration {
	since := h.Since
	if since == 0 && !h.Reading {
		since = s.hold.since
	}
	return age(cmp.Or(since, s.draining()))
}

// draining returns when a writer began to wait for s's readers, or 0 if none waits. Readers
// can come and go within one tenure, but no new one gets in while a writer waits.
func (s *sighting) draining() time.Duration {
	if i := slices.IndexFunc(s.entering, func(l *Link) bool { return l.forReaders }); i >= 0 {
		return s.entering[i].since
	}
	return 0
}

// keptOut returns since when s's hold is known to have kept others out, or 0.
func (s *sighting) keptOut() time.Duration {
	switch {
	case s.hold.since == 0 || s.miss != nil:
		return s.hold.since
	case s.hold.shared:
		return max(s.draining(), 0)
	case len(s.holds) == 0:
		return 0 // It is between holders.
	}
	return s.hold.since
}

// pending reports whether s has a hold that may yet need a report.
func (s *sighting) pending() bool { return s.address != 0 && !s.hold.blamed && !s.onCycle }

// keptOutFor reports whether s is pending, and has kept others out for d.
func (s *sighting) keptOutFor(d time.Duration) bool {
	return s.pending() && s.keptOut() > 0 && age(s.keptOut()) >= d
}

func (s *sighting) blame(cause uint64) {
	s.hold.blamed = true
	blame(s.address, s.hold.since, cause)
}

// takenAt returns a hash of the places where holds were taken, or 0 if none of those places
// is known.
func takenAt(holds []check.Hold) (cause uint64) {
	for _, h := range holds {
		if h.Trace[0] != 0 {
			cause = max(cause, h.Trace.Hash())
		}
	}
	return cause
}

var lineSeed = maphash.MakeSeed()

// waitingLines returns a hash of each line of code at which a call waits for s,
// or has just given up.
func (v view) waitingLines(s *sighting) (hashes []uint64) {
	add := func(frames []stack.Frame) {
		hashes = append(hashes, maphash.String(lineSeed, lines(frames[:min(len(frames), 1)])))
	}
	for _, l := range s.entering {
		if l.canStall() {
			add(v.stacks.Of(l.Goroutine.Number()).Frames)
		}
	}
	if s.miss != nil {
		add(s.miss.trace.Frames())
	}
	return hashes
}

// causeOf returns a hash that is the same for holds that one report can cover. It goes by
// where the lock was taken, or if that is unknown by where the lock is asked for.
func (v view) causeOf(s *sighting) uint64 {
	return cmp.Or(takenAt(s.holds), slices.Max(append(v.waitingLines(s), 0)))
}

// told is what the stall reports under the present settings have said. Only sweeps use it,
// and they run one at a time.
var told struct {
	under *sys.Cell[settings.Diagnostics]
	lines map[uint64]bool
	// quietUntil puts off the next stop of the world, after one that found no news.
	quietUntil time.Duration
}

// stalls returns the report on the holds that have lasted for the stall time, or nil if
// there is nothing new to say. It also returns when the next report can be due.
//
// While a reported hold keeps anyone out, another hold with the same cause is not reported.
// Under the default settings, a hold is not reported either if all the lines of code that
// wait for it have been in a report.
func (c *census) stalls(checker *check.Checker, now time.Duration) (r *report.Report, next time.Duration) {
	if under := configured.Load(); told.under != under || told.lines == nil {
		told.under, told.lines, told.quietUntil = under, map[uint64]bool{}, 0
	}
	after, ongoing, overdue := stallAfter(), map[uint64]bool{}, false
	for _, s := range c.locks {
		if s.hold.blamed {
			ongoing[s.hold.cause] = true
		}
	}
	for _, s := range c.locks {
		if !s.keptOutFor(after) {
			continue
		}
		if c.partial {
			return nil, now // The hold has only just come of age, and the next sweep will see all.
		}
		if cause := takenAt(s.holds); cause != 0 && ongoing[cause] {
			s.blame(cause)
		} else {
			overdue = true
		}
	}
	if overdue && now >= told.quietUntil {
		r = c.lookForNews(checker, ongoing)
		if r == nil {
			// A service may stall at one line all day, so the sweeps spend only about a
			// thousandth of the time on stopping the world to find that out.
			took := sys.Now() - now
			told.quietUntil = now + min(1000*took, 12*min(after, time.Minute))
		}
		return r, now
	}
	next = never
	for _, s := range c.locks {
		switch {
		case !s.pending():
		case s.keptOut() == 0:
			next = min(next, later(now, after))
		default:
			next = min(next, max(later(s.keptOut(), after), told.quietUntil))
		}
	}
	return nil, next
}

// lookForNews stops the world to see where the long holds keep others waiting. It returns
// the report on those that are new, or nil. ongoing has the causes that have been reported
// and still last.
func (c *census) lookForNews(checker *check.Checker, ongoing map[uint64]bool) *report.Report {
	v, after, news := c.look(checker), stallAfter(), map[uint64]bool{}
	for place, s := range v.locks {
		s.onCycle = c.locks[place] != nil && c.locks[place].onCycle
		if !s.keptOutFor(after) {
			continue
		}
		untold := slices.ContainsFunc(v.waitingLines(s), func(line uint64) bool { return !told.lines[line] })
		if cause := v.causeOf(s); reportsEveryStall() && !ongoing[cause] || !reportsEveryStall() && untold {
			news[cause] = true
		} else {
			s.blame(cause)
		}
	}
	if len(news) == 0 {
		return nil
	}
	locks := v.stalled(news, after)
	for _, s := range locks {
		for _, line := range v.waitingLines(s) {
			told.lines[line] = true
		}
		if s.pending() {
			s.blame(v.causeOf(s))
		}
	}
	return v.stallReport(locks)
}

// stalled returns the locks whose hold has one of the causes and has lasted at least half
// of the stall time, followed by the locks that their holders wait for.
func (v view) stalled(causes map[uint64]bool, after time.Duration) (locks []*sighting) {
	taken := map[*sighting]bool{}
	for _, s := range v.locks {
		if s.keptOutFor(after/2) && causes[v.causeOf(s)] {
			locks, taken[s] = append(locks, s), true
		}
	}
	slices.SortFunc(locks, func(a, b *sighting) int { return cmp.Compare(a.keptOut(), b.keptOut()) })
	for i := 0; i < len(locks); i++ {
		for _, h := range locks[i].holds {
			if l, ok := v.entrant[h.ID]; ok && !taken[v.locks[l.Lock.Place]] {
				s := v.locks[l.Lock.Place]
				locks, taken[s] = append(locks, s), true
			}
		}
	}
	return locks
}
