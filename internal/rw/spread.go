package rw

import (
	"math/bits"
	"runtime"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// Readers that keep meeting in the state word, with no write in between, open
// shards: counters on cache lines of their own, chosen by goroutine. A writer
// closes them and moves their counts into the word. As in Dice and Kogan's
// BRAVO, only a lock that is mostly read pays for this; but the shards are the
// lock's own, so a writer has few to visit.
//
// Shards are opened and closed under the latch, and are open only while the
// spread bit is set.
type shards struct {
	lock sys.Cell[uintptr] // the address of the lock, which a copy doesn't share
	each sys.Cell[[]shard]
}

type shard struct {
	readers sys.Uint64 // or closed
	_       [sys.CacheLine - 8]byte
}

const (
	closed      = 1 << 63
	maxPerShard = 1 << 10 // further readers are counted in the word
	// crowded is set in a count so large that the shards could hide its passing
	// MaxReaders.
	crowded      = MaxReaders | MaxReaders/2
	toSpread     = 256 // overlaps
	minShardBits = 5
)

var shardShift = 64 - uint(min(max(bits.Len(uint(runtime.NumCPU()-1))+2, minShardBits), 8))

func (m *Mutex) ownShards() *shards {
	if s := m.shards.Load(); s != nil && s.lock.Get() == uintptr(unsafe.Pointer(m)) {
		return s
	}
	return nil
}

// shardOf returns id's shard, or nil.
func (m *Mutex) shardOf(id sys.ID) *shard {
	s := m.ownShards()
	if s == nil {
		return nil
	}
	if sys.Exploring {
		return &s.each.Get()[id%2]
	}
	return &s.each.Get()[uint64(id)*sys.Golden>>shardShift]
}

// enter and leave begin with a guess, as RLock and RUnlock do.
func (s *shard) enter() bool {
	for n := uint64(0); s != nil && n < maxPerShard; n = s.readers.Load() {
		if s.readers.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

func (s *shard) occupied() bool { return s != nil && s.readers.Load()&^closed != 0 }

func (s *shard) leave() bool {
	for n := uint64(1); s != nil && n&^closed != 0; n = s.readers.Load() {
		if s.readers.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func (m *Mutex) noteOverlap() {
	if n := m.overlaps.Load(); n < toSpread {
		m.overlaps.StoreLight(n + 1)
	} else {
		m.overlaps.StoreLight(0)
		m.openShards()
	}
}

func (m *Mutex) openShards() {
	q := m.latch()
	defer q.Unlock()
	s := m.state.Load()
	if s&(writer|spread|fair|crowded) != 0 || !m.state.CompareAndSwap(s, s|spread) {
		return
	}
	own := m.ownShards()
	if own == nil {
		own = new(shards)
		own.lock.Set(uintptr(unsafe.Pointer(m)))
		if sys.Exploring {
			own.each.Set(make([]shard, 2))
		} else {
			own.each.Set(make([]shard, 1<<(64-shardShift)))
		}
		m.shards.Store(own)
		return
	}
	for i := range own.each.Get() {
		own.each.Get()[i].readers.CompareAndSwap(closed, 0)
	}
}

// closeShards is called with the latch held. Until it has added the shards'
// counts to the word, the spread bit keeps a writer from claiming the lock.
func (m *Mutex) closeShards() {
	if m.state.Load()&spread == 0 {
		return
	}
	var readers uint64
	if own := m.ownShards(); own != nil {
		for i := range own.each.Get() {
			s := &own.each.Get()[i].readers
			n := s.Load()
			for !s.CompareAndSwap(n, closed) {
				n = s.Load()
			}
			readers += n &^ closed
		}
	}
	m.state.Add(int64(readers) - spread)
}

func (m *Mutex) gather() {
	if m.state.Load()&spread != 0 {
		q := m.latch()
		m.closeShards()
		q.Unlock()
	}
}

// dropAnyReader gives up a read hold that is neither in the caller's shard nor
// in the word: another goroutine took it, or it is on its way between the two.
func (m *Mutex) dropAnyReader() bool {
	q := m.latch()
	m.closeShards()
	// With the latch held the shards stay closed, so every hold is in the word.
	dropped, last := m.uncountReader()
	if last {
		wakeWriter(q)
	}
	q.Unlock()
	return dropped
}
