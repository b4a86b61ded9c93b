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
	lock        names.Lock
	period      int64
	this, prior watch.Totals
}

// at returns h as it stands at a time that is not before its last wait.
func (h history) at(now time.Duration) history {
	switch p := int64(now / period); {
	case p == h.period+1:
		h.period, h.prior, h.this = p, h.this, watch.Totals{}
	case p > h.period:
		h = history{lock: h.lock, period: p}
	}
	return h
}

// Waited notes some waits for l that have just ended.
func Waited(l watch.Lock, now time.Duration, waits watch.Totals) {
	hash := hashOf(nil, l.Place, l.Type, l.Class.Name.Get())
	s := stripeOf(hash)
	if s == nil {
		return
	}
	entry := s.recent.latched(&s.latch, hash, func() history { return history{lock: names.Aside(l)} })
	h := entry.Get().at(now)
	h.this = sum(h.this, waits)
	entry.Set(h)
	s.recent.trim(maxRecent, func(h history) int64 { return int64(h.at(now).totals().Waited) }, func(history) {})
	s.latch.Unlock()
}

func (h history) totals() watch.Totals { return sum(h.this, h.prior) }

func sum(a, b watch.Totals) watch.Totals {
	a.Waited += b.Waited
	a.GaveUp += b.GaveUp
	for i, n := range b.Times {
		a.Times[i] += n
	}
	return a
}

// A Contended is a lock, and the recent waits for it that have ended.
type Contended struct {
	Lock names.Lock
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
	names.Subscribe()
	now := sys.Now()
	for _, h := range all {
		if totals := h.at(now).totals(); totals.Times.Count() > 0 {
			locks = append(locks, Contended{h.lock, totals})
		}
	}
	return locks
}
