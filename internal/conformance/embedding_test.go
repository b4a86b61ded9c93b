package conformance_test

import (
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	dropin "github.com/go-synchronized/synchronized/sync"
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

type (
	baseAccount struct{ balance int }
	baseAudit   struct{ entries int }
)

func TestC1_AStructSharesItsMonitorWithWhatItEmbeds(t *testing.T) {
	type marker struct{}
	type savings struct {
		rate float64
		marker
		baseAccount
	}
	type junior struct {
		guardian baseAudit
		savings
		*baseAudit
		error
	}
	type juniorRef *junior
	leavesNothing(t)
	x := &junior{baseAudit: new(baseAudit), guardian: baseAudit{entries: 1}, savings: savings{rate: 1, marker: marker{}}, error: nil}
	wantSameLock(t, x, &x.savings, true)
	wantSameLock(t, x, &x.baseAccount, true)
	wantSameLock(t, juniorRef(x), &x.baseAccount, true)
	wantSameLock(t, x, &x.balance, false)
	wantSameLock(t, x, &x.guardian, false)
	wantSameLock(t, x, x.baseAudit, false)
	wantSameLock(t, x, new(junior), false)

	w := waiter(t, objectLock{x}, func() { synchronized.Wait(x) })
	synchronized.Do(&x.baseAccount, func() { synchronized.Notify(&x.baseAccount) })
	w.Wait()

	type stack []int
	named := new(struct{ stack })
	wantSameLock(t, named, &named.stack, true)
}

func TestC2_ANamedPointerLeadsToTheMonitor(t *testing.T) {
	type ownRef *withMonitor
	type sharedRef *sharesMonitor
	x := new(withMonitor)
	wantSameLock(t, ownRef(x), x, true)
	wantSameLock(t, sharedRef(&sharesMonitor{Monitor: &x.Monitor}), x, true)
}

func TestC4_AStructThatEmbedsTwoMonitorsIsRefused(t *testing.T) {
	type both struct {
		baseAccount
		baseAudit
	}
	for _, obj := range []any{
		new(both),
		new(struct{ both }),
		new(struct {
			synchronized.Monitor
			baseAccount
		}),
		&struct {
			*synchronized.Monitor
			withMonitor
		}{Monitor: new(synchronized.Monitor)},
	} {
		wantNotLockable(t, obj, "embeds both", "field name")
	}
	x := new(both)
	wantSameLock(t, &x.baseAccount, &x.baseAudit, false)
}

func TestC4_WhatHasALockOfItsOwnIsRefused(t *testing.T) {
	type stock struct{ synchronized.Guarded[int] }
	type chain struct {
		*chain
		*synchronized.Keyed[int]
	}
	for remedy, objs := range map[string][]any{
		"DoBoth": {new(synchronized.Guarded[int]), new(stock), &struct{ *stock }{}, new(struct {
			innerMonitor
			synchronized.Guarded[string]
		})},
		"DoAll":      {new(synchronized.Keyed[string]), &chain{chain: nil}},
		"DoSet":      {new(synchronized.RWKeyed[int]), new(struct{ synchronized.RWKeyed[int] })},
		"lock its L": {new(synchronized.Cond), new(dropin.Cond), new(struct{ *synchronized.Cond })},
	} {
		for _, obj := range objs {
			wantNotLockable(t, obj, remedy)
			locktest.Panics(t, synchronized.ErrNotLockable, func() { _ = synchronized.DoAll(t.Context(), []any{obj}, succeed) }, remedy)
		}
	}
	for _, obj := range []any{new(dropin.Mutex), new(dropin.RWMutex), new(struct{ dropin.Mutex })} {
		wantNotLockable(t, obj, "Lock method")
	}
}

func TestC2_AMonitorIsUsedBesideItsCond(t *testing.T) {
	x := new(struct {
		synchronized.Monitor
		*synchronized.Cond
	})
	wantSameLock(t, x, &x.Monitor, true)
}

type (
	lockedLeft  struct{ sync.Mutex }
	lockedRight struct{ sync.Mutex }
	lockedLater struct{ synchronized.Mutex }
)

func (*lockedLater) Lock(error) {}

func TestC4_AnEmbeddedLockIsRefusedThoughItsLockIsNotPromoted(t *testing.T) {
	for _, obj := range []any{new(struct {
		lockedLeft
		lockedRight
	}), new(lockedLater), new(struct{ *sync.Cond })} {
		locktest.Panics(t, synchronized.ErrNotLockable, func() { synchronized.Do(obj, nothing) }, "would not exclude")
	}
}

func TestC1_AVariableThatRefersToALockIsAnObject(t *testing.T) {
	pointer, locker := new(withMonitor), sync.Locker(nil)
	for _, obj := range []any{&pointer, &locker} {
		synchronized.Do(obj, func() {
			locktest.Equal(t, "the holds on the variable", synchronized.HoldCount(obj), 1)
			locktest.Equal(t, "those on what it refers to", pointer.HoldCount(), 0)
		})
	}
}

func TestC2_AMonitorIsUsedBesideACondByValue(t *testing.T) {
	x := new(struct {
		synchronized.Monitor
		synchronized.Cond
	})
	synchronized.Do(x, func() { locktest.Equal(t, "HoldCount", x.HoldCount(), 1) })
}
