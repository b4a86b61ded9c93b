package runtime

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/runtime/sys"
	"unsafe"
)

// A synSample sums the holds that were taken at one stack and released at another.
type synSample struct {
	_                  sys.NotInHeap
	next               *synSample
	key, stack         uint64
	lock               synHold // the first of them
	contentions, delay uint64
	holds, held        uint64
}

var synProfile struct {
	on      bool
	lock    mutex
	samples [1 << 10]*synSample
}

// A synRelease is the last release in a bucket.
type synRelease struct {
	sample *synSample
	place  uint64
	time   int64
}

// synSampleRelease counts a hold that the caller is releasing.
func synSampleRelease(h *synHold) synRelease {
	var here synTrace
	here.capture()
	key := synMix(here.id(), h.trace.id())
	lock(&synProfile.lock)
	first := &synProfile.samples[key%uint64(len(synProfile.samples))]
	s := *first
	for s != nil && s.key != key {
		s = s.next
	}
	if s == nil {
		s = (*synSample)(persistentalloc(unsafe.Sizeof(synSample{}), 8, &memstats.other_sys))
		s.next, s.key, s.stack = *first, key, here.logged()
		s.lock.id, s.lock.place, s.lock.flags, s.lock.trace = h.id, h.place, h.flags, h.trace
		h.trace.logged()
		*first = s
	}
	now := synPreciseNow()
	s.holds++
	s.held += uint64(now - h.since)
	unlock(&synProfile.lock)
	return synRelease{s, h.place, now}
}

// blame charges r with the wait for h, if that was asked for before the release.
func (r synRelease) blame(h *synHold, asked int64) {
	if r.place == h.place && r.time > asked {
		lock(&synProfile.lock)
		r.sample.contentions++
		r.sample.delay += uint64(h.since - asked)
		unlock(&synProfile.lock)
	}
}

func synLogProfile() {
	lock(&synProfile.lock)
	for _, s := range &synProfile.samples {
		for ; s != nil; s = s.next {
			synOpenRecord(wire.Sample)
			synNumber(s.stack)
			s.lock.write()
			synNumbers(s.contentions, s.delay, s.holds, s.held)
			synCloseRecord()
			s.contentions, s.delay, s.holds, s.held = 0, 0, 0, 0
		}
	}
	unlock(&synProfile.lock)
}
