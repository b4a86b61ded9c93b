package rw

import (
	"time"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// shards let readers on different cores count themselves on different cache lines.
//
// Readers that keep meeting in the state word, with no write in between, spread out over
// shards, which they choose by goroutine. A writer gathers the readers: it moves their
// counts into the word and gives the shards up. As in Dice and Kogan's BRAVO, only a lock
// that is mostly read pays for this.
//
// Spreading and gathering happen under the latch, and shards are open only while the spread
// bit is set. Shards are recycled from lock to lock, and a slow reader may still be about to
// change one that it found under the earlier lock. So each opening counts from a new base,
// higher than any earlier count, and that reader's compare-and-swap fails.
type shards struct {
	lock sys.Uint64 // the address of the lock, so that a copy of the lock can tell that they aren't its own
	// open is the base: the value of an open shard that has no reader. It is stored after lock
	// and loaded before it, so nobody pairs a new base with the earlier lock.
	open sys.Uint64
	each sys.Cell[[]shard]
}

type shard struct {
	sys.Uint64 // the base plus the shard's readers, or 0 while the shard is not open
	_          [sys.CacheLine - 8]byte
}

const maxPerShard = 1<<10 - 1 // Further readers are counted in the word.

// hasRoom and hasReader test the value n of a shard against the base that the caller knows.
// If the shard has been closed or opened again since, the unsigned difference is out of
// range, and both report false.
func hasRoom(n, base uint64) bool   { return n-base < maxPerShard }
func hasReader(n, base uint64) bool { return n-base-1 < maxPerShard }

var freeShards sys.Pool[shards]

// of returns the shard in which id counts itself.
func (s *shards) of(id sys.ID) *shard {
	each := s.each.Get()
	return &each[int(id)&(len(each)-1)]
}

// ownShards returns m's shards and their base. It returns nil if m has none, or if those
// that it points to are another lock's.
func (m *Mutex) ownShards() (own *shards, open uint64) {
	if s := m.shards.Load(); s != nil {
		open = s.open.Load()
		if s.lock.Load() == uint64(uintptr(unsafe.Pointer(m))) {
			return s, open
		}
	}
	return nil, 0
}

// enterShard counts the caller as a reader in its shard, and reports false if that is full
// or not open. It first guesses that the shard is empty, which saves a load.
func (m *Mutex) enterShard() bool {
	own, open := m.ownShards()
	if own == nil {
		if m.shards.Load() != nil {
			m.gather() // m is a copy, and must let go of the original's shards.
		}
		return false
	}
	for s, n := own.of(sys.Self()), open; hasRoom(n, open); n = s.Load() {
		if s.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// leaveShard takes a reader out of the caller's shard, and reports false if that is empty
// or not open. It first guesses that the shard has one reader.
func (m *Mutex) leaveShard() bool {
	own, open := m.ownShards()
	if own == nil {
		return false
	}
	for s, n := own.of(sys.Self()), open+1; hasReader(n, open); n = s.Load() {
		if s.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

// inShards returns the number of readers that are counted in shards.
func (m *Mutex) inShards() (n int) {
	defer m.latch().Unlock()
	if own, open := m.ownShards(); own != nil {
		for i := range own.each.Get() {
			n += int(own.each.Get()[i].Load() - open)
		}
	}
	return n
}

const toSpread = 4 // the number of collisions at which the readers spread

const collisionBits = 8

var allCollisions [1 << collisionBits]sys.Hint

// collisions counts the sampled reads that have found another core at work on the word. A writer
// that meets readers starts the count again. Locks share counts by address.
func (m *Mutex) collisions() *sys.Hint {
	return &allCollisions[sys.Stripe(sys.Mix(m.Address()), collisionBits)]
}

// noteOverlap is called now and then (see [lock.SampleOverlap]) by a reader that has met
// another reader, and has made the state s. An overlap alone costs nothing, since the other
// hold may just be long. So noteOverlap watches the word briefly, and counts a collision
// only if another core changes it. After enough collisions it spreads the readers.
func (m *Mutex) noteOverlap(s uint64) {
	for looks := 0; looks < 4 && sys.CanSpin(); looks++ {
		sys.Pause(25 * time.Nanosecond)
		if m.state.Load() == s {
			continue
		}
		count := m.collisions()
		count.Set((count.Get() + 1) % toSpread)
		if count.Get() == 0 {
			m.Spread()
		}
		return
	}
}

// Spread opens shards, unless the state has a flag set or a writer queued.
func (m *Mutex) Spread() {
	defer m.latch().Unlock()
	for s := m.state.Load(); ; s = m.state.Load() {
		if s%oneReader != 0 {
			return
		}
		if m.state.CompareAndSwap(s, s|spread) {
			break
		}
	}
	own := freeShards.Get()
	if own.each.Get() == nil {
		own.each.Set(make([]shard, sys.Shards))
	}
	own.lock.Store(uint64(uintptr(unsafe.Pointer(m))))
	open := own.open.Add(maxPerShard + 1)
	for i := range own.each.Get() {
		own.each.Get()[i].StoreLight(open)
	}
	m.shards.Store(own)
}

// gather moves every read hold into the word, and returns the state after that.
// Until then, the spread bit keeps a writer from taking the lock.
func (m *Mutex) gather() uint64 {
	defer m.latch().Unlock()
	if s := m.state.Load(); s&spread == 0 {
		return s
	}
	var n uint64
	if own, open := m.ownShards(); own != nil {
		for i := range own.each.Get() {
			n += own.each.Get()[i].Swap(0) - open
		}
		own.lock.Store(0)
		freeShards.Put(own)
	}
	m.shards.Store(nil)
	return m.state.Add(int64(n)*oneReader - spread)
}

// gatherToWrite gathers the readers for a writer, and restarts the count of collisions that
// would spread them again.
func (m *Mutex) gatherToWrite() {
	if count := m.collisions(); count.Get() != 0 {
		count.Set(0)
	}
	if m.state.Load()&spread != 0 {
		m.gather()
	}
}
