package profile

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// period is how long a wait stays recent, at the least. At most it is twice that.
const period = time.Minute

// A history is the waits for one lock that ended in two periods in a row.
type history struct {
	lock        names.LockName
	period      int64
	this, prior watch.Totals
}

// advance brings h up to a time.
//
//go:norace
func (h *history) advance(now time.Duration) {
	if p := int64(now / period); p > h.period {
		h.prior = h.this
		if p > h.period+1 {
			h.prior = watch.Totals{}
		}
		h.period, h.this = p, watch.Totals{}
	}
}

// Waited notes a wait for l that has just ended. The caller may have just taken
// l, and if its stack had to grow, others would stop spinning and sleep. So for a lock
// that is known, nothing large is copied.
//
//go:norace
func Waited(l watch.Description, now, waited time.Duration, gaveUp bool) {
	hash := hashOf(nil, l.Place, l.Type, l.Class.Name.Get())
	s := stripeOf(hash)
	if s == nil {
		return
	}
	s.latch.Lock()
	entry := s.recent.find(hash)
	if entry == nil {
		s.latch.Unlock()
		entry = s.admit(l, hash, now)
	}
	h := entry.Peek()
	h.advance(now)
	h.this.Times[watch.Bucket(waited)]++
	h.this.Waited += max(waited, 0)
	if gaveUp {
		h.this.GaveUp++
	}
	s.latch.Unlock()
}

// admit takes the latch, and makes room and an entry for l.
func (s *stripe) admit(l watch.Description, hash uint64, now time.Duration) *sys.Cell[history] {
	name := names.Aside(l)
	watch.Publish()
	s.latch.Lock()
	if entry := s.recent.find(hash); entry != nil {
		return entry
	}
	s.recent.trim(maxRecent, func(h history) int64 { return int64(h.totals(now).Waited) }, func(history) {})
	return s.recent.insert(hash, history{lock: name})
}

func (h history) totals(now time.Duration) watch.Totals {
	h.advance(now)
	h.this.Add(&h.prior)
	return h.this
}

// A Contended is a lock, and the recent waits for it that have ended.
type Contended struct {
	Lock names.LockName
	watch.Totals
}

// Recent returns the locks that were waited for longest in the last minute or two.
func Recent() (locks []Contended) {
	s := current.Load()
	if s == nil || !On() {
		return nil
	}
	var all []history
	for i := range s.stripes {
		stripe := &s.stripes[i]
		stripe.latch.Lock()
		all = stripe.recent.appendTo(all)
		stripe.latch.Unlock()
	}
	watch.Subscribe()
	now := sys.Now()
	for _, h := range all {
		if totals := h.totals(now); totals.Times.Count() > 0 {
			locks = append(locks, Contended{h.lock, totals})
		}
	}
	return locks
}
