package conformance_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func TestD3_ConditionsAreSeparateAndFirstInFirstOut(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		conds := []*synchronized.Cond{synchronized.NewCond(l), {L: l}}
		conds[0].Signal() // These are forgotten.
		conds[1].Broadcast()
		var order []int
		var waiters []*locktest.Call
		for i := range 6 {
			waiters = append(waiters, waiter(t, l, func() {
				conds[i%2].Wait()
				order = append(order, i)
			}))
		}
		if m, ok := l.(anyMonitor); ok {
			m.Do(m.NotifyAll)
		}
		for _, i := range []int{1, 0, 3} {
			conds[i%2].Signal() // It needs no lock.
			waiters[i].Wait()
		}
		l.Do(conds[0].Broadcast)
		locktest.WaitAll(waiters[2], waiters[4])
		waiters[5].Blocks()
		conds[1].Signal()
		waiters[5].Wait()
		slices.Sort(order[3:5]) // A broadcast's waiters compete for a lock that the Cond doesn't know.
		if want := []int{1, 0, 3, 2, 4, 5}; !slices.Equal(order, want) {
			t.Errorf("woke in the order %v, want %v", order, want)
		}
	})
}

func TestD3_NoSignalIsLost(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		c := synchronized.NewCond(l)
		noNotificationIsLost(t, l, waitSet{c.WaitContext, c.Signal})
	})
}

// eachMonitorLocker runs test on the locks that a Cond knows to be re-entrant.
func eachMonitorLocker(t *testing.T, test func(*testing.T, reentrantLock)) {
	each(t, func(t *testing.T, l reentrantLock, s subject) {
		switch l := l.(type) {
		case *synchronized.Monitor, *synchronized.RWMonitor:
			test(t, l)
		case objectLock:
			if embedding, ok := l.obj.(*withMonitor); ok {
				test(t, embedding)
			}
		}
	})
}

func TestD3_WaitOnAMonitorGivesUpEveryHold(t *testing.T) {
	eachMonitorLocker(t, func(t *testing.T, l reentrantLock) {
		c := synchronized.NewCond(l)
		for _, depth := range depths {
			ctx, cancel := context.WithCancel(t.Context())
			repeat(depth, l.Lock)
			for _, ending := range []struct {
				end  func()
				want error
			}{{c.Signal, nil}, {c.Broadcast, nil}, {cancel, context.Canceled}} {
				ender := locktest.Go(t, func() { l.Do(ending.end) })
				locktest.Is(t, c.WaitContext(ctx), ending.want)
				locktest.Equal(t, "HoldCount after a wait", l.HoldCount(), depth)
				ender.Wait()
			}
			cancel()
			repeat(depth, l.Unlock)
		}
	})
}

func TestD3_WaitOnAMonitorNeedsAHold(t *testing.T) {
	eachMonitorLocker(t, func(t *testing.T, l reentrantLock) {
		c := synchronized.NewCond(l)
		locktest.Panics(t, synchronized.ErrNotOwner, c.Wait)
		l.Do(func() { locktest.Elsewhere(t, func() { locktest.Panics(t, synchronized.ErrNotOwner, c.Wait) }) })
		if rw, ok := l.(rwLock); ok {
			reading(rw, func() { locktest.Panics(t, synchronized.ErrNotOwner, c.Wait) })
		}
	})
}

func TestD3_FailedWaitLeavesNoWaiter(t *testing.T) {
	each(t, func(t *testing.T, m anyMutex, s subject) {
		c := synchronized.NewCond(m)
		locktest.Panics(t, synchronized.ErrNotOwner, c.Wait)
		w := waiter(t, m, c.Wait)
		c.Signal()
		w.Wait()
	})
	locktest.Panics(t, nil, new(synchronized.Cond).Wait, "NewCond")
}

func TestD3_DoneContextReturnsStillHolding(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		entered := false
		l.Lock()
		entrant := locktest.Go(t, func() { l.Do(func() { entered = true }) }).Blocks()
		locktest.Is(t, synchronized.NewCond(l).WaitContext(locktest.Cancelled()), context.Canceled)
		locktest.Equal(t, "whether another entered", entered, false)
		l.Unlock()
		entrant.Wait()
	})
}

func TestD3_WriterThatAlsoReadsGivesUpBoth(t *testing.T) {
	each(t, func(t *testing.T, rw *synchronized.RWMonitor, s subject) {
		c := synchronized.NewCond(rw)
		repeat(2, rw.Lock)
		repeat(3, rw.RLock)
		signaller := locktest.Go(t, func() { rw.Do(c.Signal) })
		c.Wait()
		locktest.Equal(t, "the holds", [2]int{rw.HoldCount(), rw.ReadHoldCount()}, [2]int{2, 3})
		signaller.Wait()
		repeat(2, rw.Unlock)
		repeat(3, rw.RUnlock)
		s.wantFree(t, rw)
	})
}

// signalling calls signal from inside Unlock, where a wait has just begun.
type signalling struct {
	sync.Locker
	signal func()
}

func (s *signalling) Unlock() {
	s.Locker.Unlock()
	s.signal()
}

func TestD3_CondTakesAnyLocker(t *testing.T) {
	leavesNothing(t)
	for _, l := range []sync.Locker{
		new(sync.Mutex), new(sync.RWMutex).RLocker(), new(synchronized.RWMutex).RLocker(), new(synchronized.RWMonitor).RLocker(),
	} {
		locktest.Elsewhere(t, func() {
			c := synchronized.NewCond(l)
			c.L = &signalling{l, c.Signal}
			l.Lock()
			c.Wait()
			locktest.Is(t, c.WaitContext(t.Context()), nil)
			l.Unlock()
		})
		c := synchronized.NewCond(l)
		w := locktest.Go(t, func() {
			l.Lock()
			defer l.Unlock()
			c.Wait()
		}).Blocks()
		c.Signal()
		w.Wait()
	}
}

// Under -race this shows that a signal happens before the wait that it ends.
func TestD1_SignalHappensBeforeWaitReturns(t *testing.T) {
	for _, signal := range []func(*synchronized.Cond){(*synchronized.Cond).Signal, (*synchronized.Cond).Broadcast} {
		m := new(synchronized.Mutex)
		c, data := synchronized.NewCond(m), 0
		w := waiter(t, m, func() {
			c.Wait()
			locktest.Equal(t, "the data", data, 1)
		})
		data = 1
		signal(c)
		w.Wait()
	}
}

func TestA8_CondWaitsLetTheClockAdvance(t *testing.T) {
	m := new(synchronized.Mutex)
	c := synchronized.NewCond(m)
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			m.Lock()
			defer m.Unlock()
			timesOut(t, c.WaitContext)
			time.AfterFunc(time.Hour, c.Signal)
			c.Wait()
		})
		w := waiter(t, m, func() { locktest.Is(t, c.WaitContext(t.Context()), nil) })
		c.Signal()
		w.Wait()
	}
}

func TestD3_ACopyOfAUsedCondPanics(t *testing.T) {
	var m synchronized.Mutex
	conds := make([]synchronized.Cond, 3)
	conds[0].L = &m
	copy(conds[1:2], conds)
	conds[1].Signal() // It was copied before any use.
	copy(conds[2:], conds[1:])
	m.Do(func() {
		for _, use := range []func(){conds[2].Signal, conds[2].Broadcast, conds[2].Wait} {
			locktest.Panics(t, nil, use, "copied")
		}
	})
}

// Package sync is the oracle: its Wait locks whatever L is by then.
func TestD1_WaitLocksTheCurrentL(t *testing.T) {
	type cond interface {
		Wait()
		Broadcast()
	}
	each(t, func(t *testing.T, old anyLock, s subject) {
		for _, waiters := range []int{1, 3} {
			ours, standard := synchronized.NewCond(old), sync.NewCond(old)
			for c, l := range map[cond]*sync.Locker{ours: &ours.L, standard: &standard.L} {
				next := new(synchronized.Monitor)
				var holding, all sync.WaitGroup
				holding.Add(waiters)
				for range waiters {
					all.Go(func() {
						old.Lock()
						holding.Done()
						c.Wait()
						locktest.Equal(t, "the holds on the new L", next.HoldCount(), 1)
						next.Unlock()
					})
				}
				holding.Wait()
				old.Do(func() {
					*l = next
					c.Broadcast()
					all.Wait() // They need the old one no longer.
				})
				s.wantFree(t, old)
			}
		}
	})
}

func TestD3_ALocalCondOutlastsItsStack(t *testing.T) {
	locktest.Elsewhere(t, func() {
		var c synchronized.Cond
		c.Signal()
		var deepen func(int) byte
		deepen = func(n int) byte {
			var room [1024]byte
			if n > 0 {
				room[n%len(room)] = deepen(n - 1)
			}
			return room[0]
		}
		deepen(200)
		locktest.Equal(t, "what a second Signal panics with", locktest.Recovered(func() { c.Signal() }), nil)
	})
}
