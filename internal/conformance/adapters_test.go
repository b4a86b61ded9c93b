package conformance_test

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/sys"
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
type owners struct{ byGoroutine sync.Map }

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

func (l ownerLock) Lock()          { l.owners.mine().Enter(l.obj) }
func (l ownerLock) TryLock() bool  { return l.owners.mine().TryEnter(l.obj) }
func (l ownerLock) Unlock()        { l.owners.mine().Exit(l.obj) }
func (l ownerLock) Do(f func())    { l.owners.mine().Do(l.obj, f) }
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

type keyLock[K comparable] struct {
	keyed *synchronized.Keyed[K]
	key   K
}

func (l keyLock[K]) Lock()          { l.keyed.Lock(l.key) }
func (l keyLock[K]) TryLock() bool  { return l.keyed.TryLock(l.key) }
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
