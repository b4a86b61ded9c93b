//go:build !explore && !race

package cond

import (
	"runtime"
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized/internal/watch"
)

func TestAWaiterRestsOnlyWhileOthersWait(t *testing.T) {
	var c Cond
	var l sync.Locker = new(sync.Mutex)
	returned := make(chan error)
	for range 2 {
		go func() {
			l.Lock()
			defer l.Unlock()
			returned <- c.Wait(watch.Plain, &l, func(l *sync.Locker) Suspendable { return Foreign{l} })
		}()
	}
	for c.Waiting() < 2 {
		runtime.Gosched()
	}
	for _, want := range []bool{true, false} {
		c.Signal(false, &l)
		if err := <-returned; err != nil {
			t.Fatal(err)
		}
		if rests := c.rested.Load() != nil; rests != want {
			t.Errorf("with %d still waiting, a waiter rests: %v", c.Waiting(), rests)
		}
	}
}
