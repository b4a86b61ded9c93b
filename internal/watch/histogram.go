package watch

import "time"

const us, ms = time.Microsecond, time.Millisecond

// Bounds has the longest wait that each bucket of a [Histogram] counts. The last bucket has
// no bound.
var Bounds = [...]time.Duration{
	10 * us, 25 * us, 50 * us, 100 * us, 250 * us, 500 * us, ms, 2500 * us, 5 * ms, 10 * ms,
	25 * ms, 50 * ms, 100 * ms, 250 * ms, 500 * ms, 1000 * ms, 2500 * ms, 5000 * ms, 10000 * ms,
}

// A Histogram counts waits by their length.
type Histogram [len(Bounds) + 1]uint64

// Bucket returns where a wait of this length is counted.
func Bucket(waited time.Duration) (i int) {
	for i < len(Bounds) && waited > Bounds[i] {
		i++
	}
	return i
}

// Count returns the number of waits.
func (h *Histogram) Count() (n uint64) {
	for _, count := range h {
		n += count
	}
	return n
}

// Reach returns the first bucket by which the fraction q of the waits, and at least
// one, has been counted. It reports false if there are none.
func (h *Histogram) Reach(q float64) (bucket int, ok bool) {
	all, seen := float64(h.Count()), uint64(0)
	for i, count := range h {
		seen += count
		if seen > 0 && float64(seen)/all >= q {
			return i, true
		}
	}
	return 0, false
}
