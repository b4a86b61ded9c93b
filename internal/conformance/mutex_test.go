package conformance_test

import (
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

type anyMutex interface {
	anyLock
	AssertHeld()
}

func TestD1_AnyGoroutineUnlocksAMutex(t *testing.T) {
	each(t, func(t *testing.T, m anyMutex, s subject) {
		for range 2 {
			m.Lock()
			locktest.Elsewhere(t, m.Unlock)
			locktest.Panics(t, synchronized.ErrNotOwner, m.Unlock)
			locktest.Elsewhere(t, m.Lock)
			locktest.Equal(t, "TryLock", m.TryLock(), false)
			m.Unlock()
			s.wantFree(t, m)
		}
	})
}

func TestD1_MutexIsNotReentrant(t *testing.T) {
	each(t, func(t *testing.T, m anyMutex, s subject) {
		m.Lock()
		locktest.Equal(t, "the holder's TryLock", m.TryLock(), false)
		m.Unlock()

		holder := locktest.NewActor(t)
		holder.Do(func() { m = s.make(t).(anyMutex) }) // Any bias is the holder's.
		holder.Do(m.Lock)
		second := holder.Start(m.Lock).Blocks()
		m.Unlock()
		second.Wait()
		wantHeld(t, m)
		m.Unlock()
		s.wantFree(t, m)
	})
}

func TestD1_OneOfTwoUnlocksPanics(t *testing.T) {
	each(t, func(t *testing.T, _ anyMutex, s subject) {
		if _, isMutex := s.is.(*synchronized.Mutex); isMutex && sys.Tuned && !strings.HasSuffix(s.name, ",off") {
			t.Skip("two plain stores at the same instant can't tell which came second")
		}
		for range 20 {
			m := s.make(t)
			m.Lock()
			var theirs any
			other := locktest.Go(t, func() { theirs = locktest.Recovered(m.Unlock) })
			mine := locktest.Recovered(m.Unlock)
			other.Wait()
			if (mine == nil) == (theirs == nil) {
				t.Fatalf("the two panicked with %v and %v", mine, theirs)
			}
			s.wantFree(t, m)
		}
	})
}

func TestD1_AssertHeld(t *testing.T) {
	each(t, func(t *testing.T, m anyMutex, s subject) {
		locktest.Panics(t, synchronized.ErrNotOwner, m.AssertHeld)
		m.Do(func() {
			m.AssertHeld()
			locktest.Elsewhere(t, m.AssertHeld)
		})
		locktest.Panics(t, synchronized.ErrNotOwner, m.AssertHeld)
	})
}

// assign is *to = *from, which go vet would refuse.
func assign(to, from anyLock) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }

func zeroLike(l anyLock) anyMutex {
	return reflect.New(reflect.TypeOf(l).Elem()).Interface().(anyMutex)
}

func copyOf(l anyLock) anyMutex {
	c := zeroLike(l)
	assign(c, l)
	return c
}

// wantIdle checks that m is free and works, for this goroutine and for others.
func wantIdle(t *testing.T, m anyMutex) {
	t.Helper()
	locktest.Panics(t, synchronized.ErrNotOwner, m.AssertHeld)
	locktest.Panics(t, synchronized.ErrNotOwner, m.Unlock)
	if !m.TryLock() {
		t.Fatal("the lock is held, and should be free")
	}
	wantHeld(t, m)
	m.Unlock()
	if rw, ok := m.(rwLock); ok {
		locktest.Panics(t, synchronized.ErrNotOwner, rw.RUnlock)
		reading(rw, func() { wantHeld(t, m) })
	}
	deflated.reach(t, m)
}

func TestD2_CopyIsIndependent(t *testing.T) {
	each(t, func(t *testing.T, original anyMutex, s subject) {
		original.Do(func() {})
		a, b, c := copyOf(original), copyOf(original), copyOf(original)
		original.Do(func() {
			wantIdle(t, a)
			locktest.Elsewhere(t, func() { wantIdle(t, b) })
			wantHeld(t, original)
		})
		c.Do(func() {
			wantIdle(t, original)
			wantHeld(t, c)
		})
	})
}

func TestD2_CopiedAwayUsedAndCopiedBack(t *testing.T) {
	uses := append([]lockState{{"once", func(_ *testing.T, l anyLock) { l.Do(func() {}) }}}, lockStates...)
	each(t, func(t *testing.T, _ anyMutex, s subject) {
		for _, use := range uses {
			if use.name != "once" && use.name != "fresh" && use.name != "deflated" && s.classed && !strings.Contains(s.name, "biased") {
				continue // Its class may not let it earn the others.
			}
			for _, used := range []string{"the copy", "the original", "both"} {
				for _, next := range []string{"this goroutine", "another"} {
					m := s.make(t).(anyMutex)
					away := copyOf(m)
					if used != "the original" {
						useAfresh(t, use, away)
					}
					if used != "the copy" {
						useAfresh(t, use, m)
					}
					assign(m, away)
					away.Lock()
					if next == "another" {
						locktest.Elsewhere(t, m.Lock)
						if m.TryLock() {
							t.Fatalf("after %s was %s, the lock has two holders", used, use.name)
						}
						m.Unlock()
					}
					wantIdle(t, m)
					wantHeld(t, away)
				}
			}
		}
	})
}

// useAfresh takes l to a state from whichever it is in.
func useAfresh(t *testing.T, state lockState, l anyLock) {
	if state.name == "light" || state.name == "biased-away" {
		locktest.Elsewhere(t, func() { l.Do(func() {}) })
	}
	state.reach(t, l)
}

func TestD2_ResetMakesAFreshLock(t *testing.T) {
	each(t, func(t *testing.T, m anyMutex, s subject) {
		m.Do(func() {})
		assign(m, zeroLike(m))
		locktest.Elsewhere(t, m.Lock)
		locktest.Equal(t, "TryLock", m.TryLock(), false)
		m.Unlock()
		wantIdle(t, m)
	})
}

// Under -race this also shows that Unlock doesn't touch the lock afterwards.
func TestD2_ResetWhileUnlockIsReturning(t *testing.T) {
	each(t, func(t *testing.T, _ *synchronized.Mutex, s subject) {
		for round := range 40 {
			m := s.make(t).(*synchronized.Mutex)
			m.Lock()
			next := locktest.Go(t, func() {
				if round%2 == 0 {
					m.Lock()
				} else {
					for !m.TryLock() {
						runtime.Gosched()
					}
				}
				m.Unlock()
				*m = synchronized.Mutex{}
				m.Lock()
			})
			if round%4 == 0 {
				next.Blocks()
			}
			m.Unlock()
			next.Wait()
			wantState(t, m, synchronized.Thin)
			m.Unlock()
			s.wantFree(t, m)
		}
	})
}
