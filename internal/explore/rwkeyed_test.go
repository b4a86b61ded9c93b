//go:build explore

package explore_test

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/table"
)

// rwKeyed is an RWKeyed with two keys, which DoSet takes in the order 0, 1.
type rwKeyed struct {
	synchronized.RWKeyed[int]
	keys  [2]int
	locks [2]rwLock
}

func newRWKeyed() *rwKeyed {
	k := &rwKeyed{keys: [2]int{0, 1}}
	keys := (*table.Keys[int, table.RWMonitors])(unsafe.Pointer(k))
	if keys.Hash(1) < keys.Hash(0) { // Each table has a random seed.
		k.keys = [2]int{1, 0}
	}
	for i, key := range k.keys {
		k.locks[i].rwLocker = rwKey{&k.RWKeyed, key}
	}
	return k
}

func (k *rwKeyed) at(i int) *rwLock { return &k.locks[i] }
func (k *rwKeyed) idle()            { must(k.Len() == 0, "an empty table") }

// set returns a task that writes one key and reads the other.
func (k *rwKeyed) set(ctx context.Context, write int) func() {
	return func() {
		outcome(k.DoSet(ctx, []int{k.keys[write]}, k.keys[:], func() error {
			k.at(write).visit()
			k.at(1 - write).look()
			return nil
		}))
	}
}

func (k *rwKeyed) borrow(i int) (giveBack func()) {
	release, err := k.RAcquire(context.Background(), k.keys[i])
	must(err == nil, "RAcquire to succeed")
	return steps(k.at(i).look, release)
}

type rwKey struct {
	l   *synchronized.RWKeyed[int]
	key int
}

func (k rwKey) Lock()                                  { k.l.Lock(k.key) }
func (k rwKey) LockContext(ctx context.Context) error  { return k.l.LockContext(ctx, k.key) }
func (k rwKey) TryLock() bool                          { return k.l.TryLock(k.key) }
func (k rwKey) Unlock()                                { k.l.Unlock(k.key) }
func (k rwKey) RLock()                                 { k.l.RLock(k.key) }
func (k rwKey) RLockContext(ctx context.Context) error { return k.l.RLockContext(ctx, k.key) }
func (k rwKey) TryRLock() bool                         { return k.l.TryRLock(k.key) }
func (k rwKey) RUnlock()                               { k.l.RUnlock(k.key) }

var rwKeyedScenarios = []scenario{
	{name: "rwkey-reader-moves-to-a-record", bound: 2, reach: []string{"shared"}, body: func() {
		k := newRWKeyed()
		l := k.at(0)
		explore.Run(steps(l.RLock, l.RLock))
		explore.Run(steps(l.endRead, l.endRead), l.read, l.write)
		k.idle()
	}},
	{name: "rwkey-writer-downgrades", bound: 3, reach: bothOutcomes, body: func() {
		k := newRWKeyed()
		l := k.at(0)
		explore.Run(steps(l.Lock, l.Lock))
		explore.Run(steps(l.visit, l.RLock, l.Unlock, l.Unlock, l.endRead), steps(l.writeOrCancel, l.read))
		k.idle()
	}},
	{name: "rwkey-record-changes-key-and-mode", bound: 2, collide: true, body: func() {
		k := newRWKeyed()
		k.Lock(2) // It takes the slot.
		explore.Run(steps(k.at(0).read, k.at(1).write), steps(k.at(0).write, k.at(1).read))
		k.Unlock(2)
		k.idle()
	}},
	{name: "rwkey-crossed-sets", bound: 3, reach: bothOutcomes, body: func() {
		k := newRWKeyed()
		ctx, _ := explore.WithCancel()
		explore.Run(k.set(ctx, 0), k.set(context.Background(), 1))
		k.idle()
	}},
	// Both holds are one proxy's.
	{name: "rwkey-read-holds-given-back-elsewhere", bound: 2, body: func() {
		k := newRWKeyed()
		explore.Run(k.borrow(0), k.borrow(0), k.at(0).write)
		k.idle()
	}},
	{name: "rwkey-proxy-borrows-as-it-gives-back", bound: 2, body: func() {
		k := newRWKeyed()
		var giveBack func()
		explore.Run(func() { giveBack = k.borrow(0) })
		explore.Run(func() { k.borrow(0)() }, giveBack, k.at(0).tryBoth)
		k.idle()
	}},
}
