package runtime

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

// synG is added to every g. Only its goroutine writes it.
type synG struct {
	wanted *synHold // from just before it asks for a lock until it has it
	newest *synHold // its holds, linked by older
	recent *synHold // holds that it has released, the last first, linked by older

	clock    uint64 // counts its holds and its operations on channels
	lastOps  [8]synLastOp
	birth    uint64 // how many goroutines were started before it
	test     uint32 // the top-level test that it comes from, or 0
	own      bool   // it is the main goroutine, or a test's own
	exempt   bool   // it is the monitor
	schedule synScheduleG
}

// A synHold is one taking of a lock. It is in its bucket while the lock is held, and
// in its goroutine's list until that goroutine learns of the release. The address
// keeps nothing alive.
type synHold struct {
	_            sys.NotInHeap
	next, prev   *synHold // in the bucket, whose lock guards flags and released
	older, newer *synHold
	place        uint64 // the lock's address, or for the library's its place
	id           uint64 // 0 until it is needed
	goid         uint64
	clock        uint64 // its goroutine's
	births       uint64
	since, shown int64 // when it began, and at what age the wait for it was last in a scene
	test         uint32
	flags        uint8
	released     atomic.Bool // by another goroutine
	trace        synTrace
}

type synBucket struct {
	lock  mutex
	first *synHold

	lastID    uint64 // see synIdentity
	lastAddr  uintptr
	lastSweep uint32

	lastRelease synRelease
}

// enter locks b. The scheduler leaves one P, so under it a goroutine only has to keep that.
func (b *synBucket) enter() {
	if synScheduled() {
		acquirem()
	} else {
		lock(&b.lock)
	}
}

func (b *synBucket) leave() {
	if synScheduled() {
		releasem(getg().m)
	} else {
		unlock(&b.lock)
	}
}

var synBuckets [1 << 12]synBucket

func synBucketOf(place uint64) *synBucket { return &synBuckets[place*0x9e3779b97f4a7c15>>52] }

var synSpare struct {
	lock  mutex
	first *synHold
}

var synBirths atomic.Uint64

// synMaxRecent is how many of its past holds a goroutine remembers.
const synMaxRecent = 6

// synNew returns a hold that is about to be asked for. It takes the record of the last
// hold on that lock, or else of the one that is to be forgotten.
func synNew(gp *g, place uint64, flags uint8) *synHold {
	h := gp.syn.wanted // A call of the library's has given up.
	for link, n := &gp.syn.recent, 1; h == nil && *link != nil; link, n = &(*link).older, n+1 {
		if (*link).place == place || n >= synMaxRecent {
			h = *link
			*link = h.older
			break
		}
	}
	if h == nil {
		lock(&synSpare.lock)
		h = synSpare.first
		if h != nil {
			synSpare.first = h.older
		}
		unlock(&synSpare.lock)
	}
	if h == nil {
		h = (*synHold)(persistentalloc(unsafe.Sizeof(synHold{}), 8, &memstats.other_sys))
	}
	h.place, h.flags, h.id, h.goid, h.test = place, flags, 0, gp.goid, gp.syn.test
	h.since, h.shown = synNow(), 0
	h.trace.capture()
	gp.syn.wanted = h
	return h
}

func synFree(h *synHold) {
	h.released.Store(false)
	lock(&synSpare.lock)
	h.older, synSpare.first = synSpare.first, h
	unlock(&synSpare.lock)
}

func synWatched() (gp *g, ok bool) {
	gp = getg()
	return gp, synOn && !gp.syn.exempt
}

// SynchronizedWant comes before a call that may block until it has the lock at addr.
func SynchronizedWant(addr uintptr, flags uint8) {
	if gp, ok := synWatched(); ok && !synByLibrary() {
		synPoint(wire.OpLock+flags&wire.Read, addr)
		synOrder(gp, synNew(gp, uint64(addr), flags))
	}
}

// SynchronizedGot follows such a call, or a TryLock that has succeeded.
func SynchronizedGot(addr uintptr, flags uint8) {
	if gp, ok := synWatched(); ok && !synByLibrary() {
		synGot(gp, uint64(addr), flags)
	}
}

// SynchronizedDrop comes before the lock at addr is released.
func SynchronizedDrop(addr uintptr, flags uint8) {
	if gp, ok := synWatched(); ok && !synByLibrary() {
		synPoint(wire.OpUnlock+flags&wire.Read, addr)
		synDrop(gp, uint64(addr), flags)
	}
}

func synGot(gp *g, place uint64, flags uint8) *synHold {
	mp := acquirem()
	h := gp.syn.wanted
	if h == nil || h.place != place || h.flags != flags {
		h = synNew(gp, place, flags)
	}
	gp.syn.clock++
	asked := h.since
	h.clock, h.births, h.since = gp.syn.clock, synBirths.Load(), synNow()

	b := synBucketOf(place)
	b.enter()
	if flags&wire.Read == 0 {
		// Any other hold on this lock is from before the lock was overwritten with a new one.
		for other := b.first; other != nil; {
			next := other.next
			if other.isOn(place, flags) && (other.goid != gp.goid || flags&wire.Library == 0) {
				b.takeAway(other)
			}
			other = next
		}
	}
	if synProfile.on {
		b.lastRelease.blame(h, asked)
	}
	h.next, h.prev = b.first, nil
	if b.first != nil {
		b.first.prev = h
	}
	b.first = h
	b.leave()

	h.older, h.newer = gp.syn.newest, nil
	if h.older != nil {
		h.older.newer = h
	}
	gp.syn.newest, gp.syn.wanted = h, nil
	releasem(mp)
	return h
}

func (h *synHold) isOn(place uint64, flags uint8) bool {
	return h.place == place && h.flags&(wire.Library|wire.Gone) == flags&wire.Library
}

func (b *synBucket) remove(h *synHold) {
	if h.prev != nil {
		h.prev.next = h.next
	} else {
		b.first = h.next
	}
	if h.next != nil {
		h.next.prev = h.prev
	}
}

// takeAway ends a hold behind its goroutine's back.
func (b *synBucket) takeAway(h *synHold) {
	b.remove(h)
	if h.flags&wire.Orphan != 0 {
		synFree(h)
	} else {
		h.released.Store(true)
	}
}

func (s *synG) unlink(h *synHold) {
	if h.newer != nil {
		h.newer.older = h.older
	} else {
		s.newest = h.older
	}
	if h.older != nil {
		h.older.newer = h.newer
	}
}

// held returns h or the first older hold that still stands, and frees those that it passes.
func (s *synG) held(h *synHold) *synHold {
	for h != nil && h.released.Load() {
		older := h.older
		s.unlink(h)
		synFree(h)
		h = older
	}
	return h
}

func synDrop(gp *g, place uint64, flags uint8) {
	matches := func(h *synHold) bool { return h.isOn(place, flags) && h.flags&wire.Read == flags&wire.Read }
	b := synBucketOf(place)
	b.enter()
	h := gp.syn.held(gp.syn.newest)
	if h == nil || !matches(h) {
		for h = b.first; h != nil && !(h.goid == gp.goid && matches(h)); {
			h = h.next
		}
	}
	if h != nil {
		b.remove(h)
		if synProfile.on {
			b.lastRelease = synSampleRelease(h)
		}
		gp.syn.unlink(h)
		h.older, gp.syn.recent = gp.syn.recent, h
		b.leave()
		return
	}
	// The release is on behalf of another goroutine. Nobody can say which reader that
	// is, so all are forgotten, lest one be blamed for a hold that has ended.
	for h = b.first; h != nil; {
		next := h.next
		if matches(h) {
			if key := synMix(h.trace.id(), wire.Handed); !synKnows(key) {
				synRecord(wire.Handed, h.trace.id())
				synLearn(key)
			}
			b.takeAway(h)
		}
		h = next
	}
	b.leave()
}

// synMaxNesting is how many of a goroutine's newest holds are ordered before the next.
// Older ones lead to it by way of those.
const synMaxNesting = 16

// synNestQuota is how many new sets of locks two places may nest in a period.
const synNestQuota = 4096

// synOrder logs that gp asks for one lock while it holds others, if that is news.
func synOrder(gp *g, wanted *synHold) {
	if gp.syn.newest == nil {
		return
	}
	mp := acquirem() // No collection may end meanwhile, and free a lock that is held.
	var holds [synMaxNesting]*synHold
	n, h := 0, gp.syn.held(gp.syn.newest)
	for ; h != nil && n < len(holds); h = gp.syn.held(h.older) {
		if h.flags&wire.Gone == 0 {
			holds[n] = h
			n++
		}
	}
	if n > 0 {
		synLogNest(gp, wanted, holds[:n], h != nil)
	}
	releasem(mp)
}

func synLogNest(gp *g, wanted *synHold, holds []*synHold, more bool) {
	used := synQuota(synMix(holds[0].trace.id(), wanted.trace.id()))
	if *used >= synNestQuota {
		return
	}
	key := synMix(wanted.identity()+uint64(gp.syn.test), wanted.trace.id())
	for _, h := range holds {
		key = synMix(key+h.identity(), h.trace.id())
	}
	if synKnows(key) {
		return
	}
	wanted.trace.logged()
	for _, h := range holds {
		h.trace.logged()
	}
	synOpenRecord(wire.Nest)
	synNumbers(gp.goid, uint64(gp.syn.test), synBit(more))
	wanted.write()
	synNumber(uint64(len(holds)))
	for _, h := range holds {
		h.write()
	}
	synCloseRecord()
	synLearn(key)
	*used++
}

func (h *synHold) identity() uint64 {
	if h.id == 0 && h.flags&wire.Library == 0 {
		h.id = synIdentity(uintptr(h.place))
	}
	return h.id
}

// write adds h to the open record as a use. Its trace must be in the log.
func (h *synHold) write() { synNumbers(h.id, h.place, uint64(h.flags), h.trace.id()) }

// synBorn is told of each new goroutine.
func synBorn(gp, parent *g) *g {
	gp.syn = synG{test: parent.syn.test}
	if synOn {
		gp.syn.birth = synBirths.Add(1)
		synScheduleBorn(gp, parent)
	}
	return gp
}

// synDied leaves the holds of a goroutine that has ended in their buckets.
func synDied(gp *g) {
	for h := gp.syn.newest; h != nil; {
		older, b := h.older, synBucketOf(h.place)
		b.enter()
		h.flags |= wire.Orphan
		if h.released.Load() {
			synFree(h)
		}
		b.leave()
		h = older
	}
	for h := gp.syn.recent; h != nil; {
		older := h.older
		synFree(h)
		h = older
	}
	if gp.syn.wanted != nil {
		synFree(gp.syn.wanted)
	}
	gp.syn.newest, gp.syn.recent, gp.syn.wanted = nil, nil, nil
}

// synMaxGone is how many holds on collected locks are kept for the audit.
const synMaxGone = 256

// synSweep marks the holds on locks that are about to be freed, since their addresses
// will be used again. The world is stopped, and the collector's marks are complete.
func synSweep() {
	if !synOn {
		return
	}
	gone := 0
	for i := range synBuckets {
		b := &synBuckets[i]
		for h := b.first; h != nil; {
			next := h.next
			if h.flags&(wire.Library|wire.Gone) == 0 && !isMarkedOrNotInHeap(unsafe.Pointer(uintptr(h.place))) {
				h.flags |= wire.Gone
			}
			if h.flags&wire.Gone != 0 {
				gone++
				if gone > synMaxGone {
					b.takeAway(h)
				}
			}
			h = next
		}
	}
}
