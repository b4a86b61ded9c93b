//go:build !explore && !race

package cond

import (
	"runtime"
	"sync"
	"testing"

	_ "github.com/go-synchronized/synchronized/internal/diag/waits" // It observes a blocked Lock.
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/watch"
)

func TestAWaiterRestsOnlyWhileOthersWait(t *testing.T) {
	var c Cond
	var user sync.Locker
	m := Mutex{new(lock.Lock)}
	returned := make(chan error)
	for range 2 {
		go func() {
			lock.LockSlow(m.L)
			defer m.Unlock()
			returned <- c.Wait(watch.Plain, &user, func(*sync.Locker) Suspendable { return m })
		}()
	}
	for c.Waiting() < 2 {
		runtime.Gosched()
	}
	for _, want := range []bool{true, false} {
		c.Signal(false, &user)
		if err := <-returned; err != nil {
			t.Fatal(err)
		}
		if rests := c.rested.Load() != nil; rests != want {
			t.Errorf("with %d still waiting, a waiter rests: %v", c.Waiting(), rests)
		}
	}
}

// A slowMutex keeps the leader of a file from going on until proceed is closed.
type slowMutex struct {
	Mutex
	proceed chan struct{}
}

func (m slowMutex) subject() (watch.Subject, bool) {
	<-m.proceed
	return m.Mutex.subject()
}

func TestAFileNeverJoinsOneThatWaitsForAnotherLock(t *testing.T) {
	var c Cond
	var user sync.Locker
	broadcastTo := func(n int, m Mutex, as Suspendable) (returned *sync.WaitGroup) {
		returned = new(sync.WaitGroup)
		for range n {
			returned.Go(func() {
				lock.LockSlow(m.L)
				defer m.Unlock()
				_ = c.Wait(watch.Plain, &user, func(*sync.Locker) Suspendable { return as })
			})
		}
		for c.Waiting() < n {
			runtime.Gosched()
		}
		c.Signal(true, &user)
		return returned
	}
	slow, other := slowMutex{Mutex{new(lock.Lock)}, make(chan struct{})}, Mutex{new(lock.Lock)}
	earlier := broadcastTo(2, slow.Mutex, slow)
	broadcastTo(3, other, other).Wait() // These are too many to pass the earlier file on their own.
	close(slow.proceed)
	earlier.Wait()
	if slow.L.Held() || other.L.Held() {
		t.Error("a lock is left held")
	}
}
