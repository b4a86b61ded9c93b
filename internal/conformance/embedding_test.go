package conformance_test

import (
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

type innerMonitor struct{ synchronized.Monitor }

// hiddenMonitor's Lock is the mutex's.
type hiddenMonitor struct {
	sync.Mutex
	innerMonitor
}

func TestC4_AMonitorThatAnotherLockHidesIsRefused(t *testing.T) {
	locktest.Panics(t, synchronized.ErrNotLockable, func() { synchronized.Enter(new(hiddenMonitor)) }, "Lock method of its own")
}

func TestC2_AMonitorThatHidesAnotherLockIsUsed(t *testing.T) {
	type deepMutex struct{ sync.Mutex }
	x := new(struct {
		deepMutex
		synchronized.Monitor
	})
	synchronized.Do(x, func() { locktest.Equal(t, "holds", x.HoldCount(), 1) })
}

func TestD3_CondUsesTheLockThatHidesAMonitor(t *testing.T) {
	x, ready := new(hiddenMonitor), false
	c := synchronized.NewCond(x)
	x.Lock()
	defer x.Unlock()
	go func() {
		x.Lock()
		defer x.Unlock()
		ready = true
		c.Signal()
	}()
	c.Wait()
	locktest.Equal(t, "ready", ready, true)
}

type loggedMutex struct{ sync.Mutex }

func (l *loggedMutex) Lock()   { l.Mutex.Lock() }
func (l *loggedMutex) Unlock() { l.Mutex.Unlock() }

func TestC4_AMonitorThatAWrappedLockHidesIsRefused(t *testing.T) {
	x := new(struct {
		loggedMutex
		innerMonitor
	})
	locktest.Panics(t, synchronized.ErrNotLockable, func() { synchronized.Enter(x) })
}

func TestC2_AMonitorIsUsedWhenLockIsAmbiguous(t *testing.T) {
	x := new(struct {
		sync.Mutex
		sync.RWMutex
		innerMonitor
	})
	synchronized.Do(x, func() { locktest.Equal(t, "holds", x.HoldCount(), 1) })
}
