//go:build explore

package explore_test

import (
	"context"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/object"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/table"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// keyed is a Keyed with a room for each of its keys.
type keyed struct {
	synchronized.Keyed[int]
	rooms [3]room
}

func newKeyed() *keyed {
	k := new(keyed)
	k.HoldCount(0) // It makes its table on first use.
	return k
}

func (k *keyed) once(key int) func() { return func() { k.Do(key, k.rooms[key].visit) } }
func (k *keyed) idle()               { must(k.Len() == 0, "an empty table") }

// lightTable returns a table with one slot for the hash 0, which is left with no barrier.
func lightTable() (t *table.Table[int], rooms *[2]room) {
	t = new(table.Table[int])
	t.Init(make([]table.Stripe[int], 2), "", false, lock.TableClass)
	if sys.Tuned {
		lock.GateOf(0).Open()
	}
	return t, new([2]room)
}

func visitKey(t *table.Table[int], rooms *[2]room, key int) func() {
	return func() {
		must(t.Enter(watch.Plain, 0, key, sys.Self(), watch.Exclusive) == nil, "Enter to succeed")
		rooms[key].visit()
		t.Exit(0, key, sys.Self(), watch.Exclusive)
	}
}

// objects are global so that their addresses, and so DoAll's order, stay put.
var objects [2]int

// visitObjects has one task for each list of objects, which it visits by the package's Do.
// The objects share a stripe. With light, its gate is open, and a further task opens it again.
func visitObjects(light bool, lists ...[]int) func() {
	return func() {
		object.Retune()
		synchronized.Do(&objects[0], nothing) // The first call classifies the type.
		var rooms [len(objects)]room
		var tasks []func()
		for _, list := range lists {
			tasks = append(tasks, func() {
				for _, i := range list {
					synchronized.Do(&objects[i], rooms[i].visit)
				}
			})
		}
		if light && sys.Tuned {
			lock.GateOf(0).Open()
			tasks = append(tasks, lock.GateOf(0).Open)
		}
		explore.Run(tasks...)
		must(object.Len() == 0, "an empty table")
	}
}

var tableScenarios = []scenario{
	{name: "table-first-use", bound: 3, body: func() {
		k := new(keyed)
		explore.Run(k.once(0), k.once(0))
		k.idle()
	}},
	{name: "table-insert-vs-remove", bound: 2, body: func() {
		k := newKeyed()
		explore.Run(k.once(0), k.once(0), k.once(0))
		k.idle()
	}},
	{name: "table-record-changes-key", bound: 3, collide: true, body: func() {
		k := newKeyed()
		k.Lock(2) // It takes the slot.
		explore.Run(steps(k.once(0), k.once(1)), steps(k.once(0), k.once(1)))
		k.Unlock(2)
		k.idle()
	}},
	{name: "table-equal-hashes", bound: 1, body: func() {
		t := new(table.Table[int])
		t.Init(make([]table.Stripe[int], 2), "", false, lock.TableClass)
		var rooms [2]room
		once := func(key int) func() { return visitKey(t, &rooms, key) }
		explore.Run(once(0), once(1), steps(once(1), once(0)))
		must(t.Len() == 0, "an empty table")
	}},
	{name: "slot-light-exit-vs-rival", bound: 3, reach: []string{"fence"}, body: func() {
		t, rooms := lightTable()
		explore.Run(steps(visitKey(t, rooms, 0), visitKey(t, rooms, 0)), visitKey(t, rooms, 0))
		must(t.Len() == 0, "an empty table")
		if sys.Fences() > 0 {
			explore.Reach("fence")
		}
	}},
	{name: "slot-light-exit-vs-neighbours-fence", bound: 2, body: func() {
		t, rooms := lightTable()
		explore.Run(visitKey(t, rooms, 0), visitKey(t, rooms, 0), func() { lock.Fence(lock.GateOf(0).Shut()) })
		must(t.Len() == 0, "an empty table")
	}},
	// The first holder's late store must not reach the slot of the third.
	{name: "slot-moved-hold-vs-another-key", bound: 1, body: func() {
		t, rooms := lightTable()
		explore.Run(visitKey(t, rooms, 0), visitKey(t, rooms, 0), visitKey(t, rooms, 1))
		must(t.Len() == 0, "an empty table")
	}},
	{name: "slot-light-exit-vs-inspect-and-try", bound: 2, body: func() {
		t, rooms := lightTable()
		explore.Run(visitKey(t, rooms, 0), func() { must(t.Inspect(0, 1).Holds == 0, "another key to be free") }, func() {
			if t.TryEnter(0, 0, sys.Self(), watch.Exclusive) {
				rooms[0].visit()
				t.Exit(0, 0, sys.Self(), watch.Exclusive)
			}
		})
		must(t.Len() == 0, "an empty table")
	}},
	{name: "object-exit-vs-rival", bound: 3, collide: true, body: visitObjects(false, []int{0, 0}, []int{0})},
	{name: "object-light-exit-vs-rival", bound: 2, collide: true, body: visitObjects(true, []int{0}, []int{0})},
	{name: "object-moved-hold-vs-another", bound: 1, collide: true, body: visitObjects(false, []int{0}, []int{0}, []int{1})},
	{name: "table-reentry-vs-inflation", bound: 3, body: func() {
		k := newKeyed()
		explore.Run(func() {
			k.Do(0, func() {
				k.Do(0, func() { must(k.HoldCount(0) == 2, "two holds") })
				k.rooms[0].visit()
			})
			must(k.HoldCount(0) == 0, "no holds")
		}, k.once(0))
		// This task finds the slot as the others have left it.
		explore.Run(func() { k.Do(0, func() { must(k.HoldCount(0) == 1, "one hold") }) })
		k.idle()
	}},
	{name: "table-cancel-and-try-vs-exit", bound: 1, reach: bothOutcomes, body: func() {
		k := newKeyed()
		ctx, _ := explore.WithCancel()
		explore.Run(k.once(0),
			func() { outcome(k.DoContext(ctx, 0, func() error { k.rooms[0].visit(); return nil })) },
			func() {
				if k.TryLock(0) {
					k.rooms[0].visit()
					k.Unlock(0)
				}
			})
		k.idle()
	}},
	{name: "table-wait-vs-notify", bound: 3, reach: bothOutcomes, body: func() {
		k := newKeyed()
		ctx, _ := explore.WithCancel()
		explore.Run(func() { k.Lock(0); k.Lock(0) })
		explore.Run(func() {
			outcome(k.WaitContext(ctx, 0))
			k.rooms[0].visit()
			k.Unlock(0)
			k.Unlock(0)
		}, func() { k.Do(0, func() { k.Notify(0); k.rooms[0].visit() }) })
		k.idle()
	}},
	// Both tasks call one release, and then race for the key as the same holder.
	{name: "keyed-acquire", bound: 3, body: func() {
		k := newKeyed()
		first, _ := k.TryAcquire(0)
		task := func() {
			first()
			release, err := k.Acquire(context.Background(), 0)
			must(err == nil, "Acquire to succeed")
			k.rooms[0].visit()
			release()
		}
		explore.Run(task, task)
		k.idle()
	}},
	{name: "keyed-acquire-vs-lock", bound: 2, body: func() {
		k := newKeyed()
		release, _ := k.TryAcquire(0)
		k.rooms[0].enter()
		explore.Run(steps(k.rooms[0].leave, release), k.once(0), func() {
			if release, ok := k.TryAcquire(0); ok {
				k.rooms[0].visit()
				release()
			}
		})
		k.idle()
	}},
	{name: "objects-do-all", bound: 3, collide: true, body: func() {
		var r room
		all := func(objs ...any) func() {
			return func() {
				must(synchronized.DoAll(context.Background(), objs, func() error { r.visit(); return nil }) == nil, "DoAll to succeed")
			}
		}
		a, b := &objects[0], &objects[1]
		explore.Run(all(a, b), all(b, a))
		must(synchronized.Inspect(a).State == synchronized.Unlocked && synchronized.Inspect(b).State == synchronized.Unlocked, "free objects")
	}},
}
