package conformance_test

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// These give a Monitor's methods to the locks that are reached in other ways.

type objectLock struct{ obj any }

func (l objectLock) Lock()          { synchronized.Enter(l.obj) }
func (l objectLock) TryLock() bool  { return synchronized.TryEnter(l.obj) }
func (l objectLock) Unlock()        { synchronized.Exit(l.obj) }
func (l objectLock) Do(f func())    { synchronized.Do(l.obj, f) }
func (l objectLock) Wait()          { synchronized.Wait(l.obj) }
func (l objectLock) Notify()        { synchronized.Notify(l.obj) }
func (l objectLock) NotifyAll()     { synchronized.NotifyAll(l.obj) }
func (l objectLock) HoldCount() int { return synchronized.HoldCount(l.obj) }

func (l objectLock) LockContext(ctx context.Context) error {
	return synchronized.EnterContext(ctx, l.obj)
}
func (l objectLock) WaitContext(ctx context.Context) error {
	return synchronized.WaitContext(ctx, l.obj)
}
func (l objectLock) DoContext(ctx context.Context, f func() error) error {
	return synchronized.DoContext(ctx, l.obj, f)
}

// owners gives each goroutine an Owner of its own.
type owners struct {
	byGoroutine sync.Map
	typed       bool // they use Owner.Lock and Owner.Unlock, on a *Monitor
}

func (all *owners) mine() *synchronized.Owner {
	o, ok := all.byGoroutine.Load(sys.Self())
	if !ok {
		o = synchronized.NewOwner("guest")
		all.byGoroutine.Store(sys.Self(), o)
	}
	return o.(*synchronized.Owner)
}

type ownerLock struct {
	obj    any
	owners *owners
}

func (l ownerLock) Lock() {
	if l.owners.typed {
		l.owners.mine().Lock(l.obj.(*synchronized.Monitor))
	} else {
		l.owners.mine().Enter(l.obj)
	}
}

func (l ownerLock) Unlock() {
	if !l.owners.typed {
		l.owners.mine().Exit(l.obj)
	} else if err := l.owners.mine().Unlock(l.obj.(*synchronized.Monitor)); err != nil {
		panic(err)
	}
}

func (l ownerLock) Do(f func()) {
	if !l.owners.typed {
		l.owners.mine().Do(l.obj, f)
		return
	}
	l.Lock()
	defer l.Unlock()
	f()
}

func (l ownerLock) TryLock() bool  { return l.owners.mine().TryEnter(l.obj) }
func (l ownerLock) Wait()          { l.owners.mine().Wait(l.obj) }
func (l ownerLock) Notify()        { l.owners.mine().Notify(l.obj) }
func (l ownerLock) NotifyAll()     { l.owners.mine().NotifyAll(l.obj) }
func (l ownerLock) HoldCount() int { return l.owners.mine().HoldCount(l.obj) }

func (l ownerLock) LockContext(ctx context.Context) error {
	return l.owners.mine().EnterContext(ctx, l.obj)
}
func (l ownerLock) WaitContext(ctx context.Context) error {
	return l.owners.mine().WaitContext(ctx, l.obj)
}
func (l ownerLock) DoContext(ctx context.Context, f func() error) error {
	return l.owners.mine().DoContext(ctx, l.obj, f)
}

// reenter stands for the holder's TryLock, which succeeds on a Monitor and fails on a key.
func reenter(lock func()) bool {
	lock()
	return true
}

type keyLock[K comparable] struct {
	keyed *synchronized.Keyed[K]
	key   K
}

func (l keyLock[K]) Lock() { l.keyed.Lock(l.key) }
func (l keyLock[K]) TryLock() bool {
	return l.HoldCount() > 0 && reenter(l.Lock) || l.keyed.TryLock(l.key)
}
func (l keyLock[K]) Unlock()        { l.keyed.Unlock(l.key) }
func (l keyLock[K]) Do(f func())    { l.keyed.Do(l.key, f) }
func (l keyLock[K]) Wait()          { l.keyed.Wait(l.key) }
func (l keyLock[K]) Notify()        { l.keyed.Notify(l.key) }
func (l keyLock[K]) NotifyAll()     { l.keyed.NotifyAll(l.key) }
func (l keyLock[K]) HoldCount() int { return l.keyed.HoldCount(l.key) }

func (l keyLock[K]) LockContext(ctx context.Context) error { return l.keyed.LockContext(ctx, l.key) }
func (l keyLock[K]) WaitContext(ctx context.Context) error { return l.keyed.WaitContext(ctx, l.key) }
func (l keyLock[K]) DoContext(ctx context.Context, f func() error) error {
	return l.keyed.DoContext(ctx, l.key, f)
}
func (l keyLock[K]) SetClass(c *synchronized.Class) { l.keyed.SetClass(c) }

type rwKeyLock[K comparable] struct {
	keyed *synchronized.RWKeyed[K]
	key   K
}

func (l rwKeyLock[K]) Lock() { l.keyed.Lock(l.key) }
func (l rwKeyLock[K]) TryLock() bool {
	return l.HoldCount() > 0 && reenter(l.Lock) || l.keyed.TryLock(l.key)
}
func (l rwKeyLock[K]) Unlock()        { l.keyed.Unlock(l.key) }
func (l rwKeyLock[K]) Do(f func())    { l.keyed.Do(l.key, f) }
func (l rwKeyLock[K]) HoldCount() int { return l.keyed.HoldCount(l.key) }
func (l rwKeyLock[K]) RLock()         { l.keyed.RLock(l.key) }
func (l rwKeyLock[K]) TryRLock() bool {
	return l.HoldCount() > 0 && reenter(l.RLock) || l.keyed.TryRLock(l.key)
}
func (l rwKeyLock[K]) RUnlock()             { l.keyed.RUnlock(l.key) }
func (l rwKeyLock[K]) RDo(f func())         { l.keyed.RDo(l.key, f) }
func (l rwKeyLock[K]) ReadHoldCount() int   { return l.keyed.ReadHoldCount(l.key) }
func (l rwKeyLock[K]) RLocker() sync.Locker { return rwKeyReader[K](l) }

func (l rwKeyLock[K]) LockContext(ctx context.Context) error { return l.keyed.LockContext(ctx, l.key) }
func (l rwKeyLock[K]) RLockContext(ctx context.Context) error {
	return l.keyed.RLockContext(ctx, l.key)
}
func (l rwKeyLock[K]) DoContext(ctx context.Context, f func() error) error {
	return l.keyed.DoContext(ctx, l.key, f)
}
func (l rwKeyLock[K]) RDoContext(ctx context.Context, f func() error) error {
	return l.keyed.RDoContext(ctx, l.key, f)
}
func (l rwKeyLock[K]) SetClass(c *synchronized.Class) { l.keyed.SetClass(c) }

type rwKeyReader[K comparable] rwKeyLock[K]

func (l rwKeyReader[K]) Lock()   { l.keyed.RLock(l.key) }
func (l rwKeyReader[K]) Unlock() { l.keyed.RUnlock(l.key) }

// A guardedLock's sections are those of its Guarded. That has no call that returns
// with the lock held, so for those it goes to the engine, as each half of a section does.
type guardedLock struct{ g synchronized.Guarded[int] }

func (l *guardedLock) Do(f func()) {
	inside := false
	defer l.mend(&inside)
	l.g.Do(func(*int) { inside = true; f(); inside = false })
}

func (l *guardedLock) DoContext(ctx context.Context, f func() error) error {
	inside := false
	defer l.mend(&inside)
	return l.g.DoContext(ctx, func(*int) (err error) { inside = true; err = f(); inside = false; return err })
}

// mend clears the poison of a section that didn't return, since the other locks have none.
func (l *guardedLock) mend(inside *bool) {
	if *inside {
		_ = l.g.Repair(leaveAsIs)
	}
}

func (l *guardedLock) SetClass(c *synchronized.Class) { l.g.SetClass(c) }

func (l *guardedLock) Lock()         { _ = engineOf(l).Acquire(watch.Plain, sys.Self(), lock.Guard) }
func (l *guardedLock) TryLock() bool { return engineOf(l).TryAcquire(sys.Self(), lock.Guard) }
func (l *guardedLock) Unlock()       { engineOf(l).Unlock(lock.UnlockSlow) }
func (l *guardedLock) LockContext(ctx context.Context) error {
	return engineOf(l).LockContext(ctx, lock.Guard)
}
