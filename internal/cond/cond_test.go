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
