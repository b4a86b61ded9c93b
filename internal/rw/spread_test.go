//go:build !explore

package rw

import (
	"reflect"
	"testing"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// Readers overlap only on several cores, and by luck, so these tests say that
// they have.

func spreadOut(t *testing.T, m *Mutex) *Mutex {
	for range toSpread + 1 {
		m.noteOverlap()
	}
	if m.state.Load()&spread == 0 {
		t.Fatal("overlaps didn't open the shards")
	}
	return m
}

func wantIdle(t *testing.T, m *Mutex) {
	t.Helper()
	_ = m.RLock(lock.Plain)
	locktest.Equal(t, "TryLock beside a reader", m.TryLock(), false)
	locktest.Equal(t, "RUnlock", m.RUnlock(), true)
	locktest.Equal(t, "Held", m.Held(), false)
	locktest.Equal(t, "one RUnlock too many", m.RUnlock(), false)
	locktest.Equal(t, "TryLock and Unlock", m.TryLock() && m.Unlock(), true)
}

func TestWriterWaitsForSpreadReaders(t *testing.T) {
	m := new(Mutex)
	for range 2 { // The second time, the shards are reopened.
		spreadOut(t, m)
		var readers []*locktest.Actor
		for range 40 {
			reader := locktest.NewActor(t)
			reader.Do(func() { _ = m.RLock(lock.Plain) })
			readers = append(readers, reader)
		}
		locktest.Equal(t, "the readers in the word", m.state.Load()&readersMask, 0)
		writer := locktest.Go(t, func() { _ = m.Lock(lock.Plain) })
		for _, reader := range readers {
			writer.Blocks()
			locktest.Equal(t, "TryRLock", m.TryRLock(), false)
			reader.Do(func() { locktest.Equal(t, "RUnlock", m.RUnlock(), true) })
		}
		writer.Wait()
		m.Unlock()
		wantIdle(t, m)
	}
}

func TestSpreadHoldsAreSeenAndReleasedByAnyone(t *testing.T) {
	for _, holds := range []int{1, maxPerShard + 5} {
		for range 8 { // Each new goroutine may have another shard.
			m := spreadOut(t, new(Mutex))
			for range holds {
				_ = m.RLock(lock.Plain)
			}
			locktest.Elsewhere(t, func() {
				for range holds {
					locktest.Equal(t, "RUnlock", m.RUnlock(), true)
				}
			})
			wantIdle(t, m)

			_ = spreadOut(t, m).RLock(lock.Plain)
			locktest.Elsewhere(t, func() { locktest.Equal(t, "Held", m.Held(), true) })
			m.RUnlock()
			wantIdle(t, m)
		}
	}
}

func TestCopyOfASpreadMutexIsIndependent(t *testing.T) {
	assign := func(to, from *Mutex) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }
	uses := []func(*Mutex){func(*Mutex) {}, func(m *Mutex) { wantIdle(t, m) }, func(m *Mutex) { spreadOut(t, m) }}
	for _, useCopy := range uses {
		for _, useOriginal := range uses {
			m, away, other := spreadOut(t, new(Mutex)), new(Mutex), new(Mutex)
			assign(away, m)
			assign(other, m)
			_ = m.RLock(lock.Plain)
			wantIdle(t, other)
			useCopy(away)
			m.RUnlock()
			useOriginal(m)

			assign(m, away)
			_ = away.RLock(lock.Plain)
			wantIdle(t, m)
			wantIdle(t, spreadOut(t, m))
			locktest.Equal(t, "the copy's RUnlock", away.RUnlock(), true)
		}
	}
}
