package profile

import (
	"maps"
	"time"
)

// A Checkpoint is the profile as it was at one moment. The zero value is before any profile.
type Checkpoint struct {
	store *store
	at    time.Time
	sums  map[heading]values
}

// Now returns a Checkpoint of the present.
func Now() Checkpoint {
	s := current.Load()
	if s == nil {
		return Checkpoint{}
	}
	return Checkpoint{s, time.Now(), s.sums()}
}

func (s *store) sums() map[heading]values {
	sums := map[heading]values{}
	for _, sample := range s.samples() {
		h := headingOf(sample)
		sums[h] = sums[h].plus(sample.values)
	}
	return sums
}

// since returns what has been added to s after c, and from when. If s began after c, all of
// it is new.
func (c Checkpoint) since(s *store) (time.Time, map[heading]values) {
	if s != c.store {
		return s.began.Get(), s.sums()
	}
	sums := s.sums()
	for h, before := range c.sums {
		// To bound its memory, the store may have moved a sample to a coarser heading.
		for _, place := range []heading{h, {h.trace, h.lock, h.class, otherKeys}, {}} {
			sums[place], before = cancel(sums[place], before)
		}
	}
	maps.DeleteFunc(sums, func(_ heading, v values) bool { return v == values{} })
	return c.at, sums
}

// cancel takes from a and b what they have in common.
func cancel(a, b values) (values, values) {
	for i := range a {
		common := min(a[i], b[i])
		a[i], b[i] = a[i]-common, b[i]-common
	}
	return a, b
}
