//go:build explore

package explore_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"unsafe"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
)

type rwLocker interface {
	sync.Locker
	LockContext(context.Context) error
	TryLock() bool
	RLock()
	RLockContext(context.Context) error
	TryRLock() bool
	RUnlock()
}

type rwLock struct {
	rwLocker
	room
	turnstile *lock.Lock
}

func newRWMutex() *rwLock {
	m := place[synchronized.RWMutex]()
	return &rwLock{rwLocker: m, turnstile: engine(m)}
}

func newRWMonitor() (*rwLock, *synchronized.RWMonitor) {
	m := place[synchronized.RWMonitor]()
	return &rwLock{rwLocker: m, turnstile: engine(m)}, m
}

func biasedRWMutex() *rwLock {
	l := newRWMutex().in(adaptive())
	l.turnstile.Ripen(1)
	explore.Run(l.write)
	mustBeBiased(l.turnstile)
	return l
}

func (l *rwLock) in(c *synchronized.Class) *rwLock {
	l.rwLocker.(interface{ SetClass(*synchronized.Class) }).SetClass(c)
	return l
}

func (l *rwLock) RLocker() sync.Locker {
	return l.rwLocker.(interface{ RLocker() sync.Locker }).RLocker()
}

func (l *rwLock) light() *rwLock {
	l.turnstile.Gate().Open()
	return l
}

// mutex returns the engine of l, which is an RWMutex.
func (l *rwLock) mutex() *rw.Mutex {
	return (*rw.Mutex)(unsafe.Pointer(l.rwLocker.(*synchronized.RWMutex)))
}

func (l *rwLock) spread() { l.mutex().Spread() }

func (l *rwLock) write()   { l.pass(l)() }
func (l *rwLock) read()    { l.RLock(); l.endRead() }
func (l *rwLock) endRead() { l.look(); l.RUnlock() }

func (l *rwLock) writeOrCancel() {
	if ctx, _ := explore.WithCancel(); outcome(l.LockContext(ctx)) {
		l.visit()
		l.Unlock()
	}
}

func (l *rwLock) tryBoth() {
	if l.TryLock() {
		l.visit()
		l.Unlock()
	} else if l.TryRLock() {
		l.endRead()
	}
}

func (l *rwLock) idle() {
	idle(l.turnstile)
	must(l.TryRLock(), "a free lock")
	l.RUnlock()
	must(l.TryLock(), "a free lock")
}

func asleep(task sys.ID) bool {
	_, blocked := waits.StateOf(task)
	return blocked
}

var rwScenarios = []scenario{
	{name: "readers-vs-writer", bound: 2, reach: []string{"shared"}, body: func() {
		l := newRWMutex()
		explore.Run(l.read, l.write, l.read)
		l.idle()
	}},
	{name: "reader-vs-two-writers", bound: 2, body: func() {
		l := newRWMutex()
		explore.Run(l.RLock)
		explore.Run(l.endRead, l.write, l.write)
		l.idle()
	}},
	{name: "reader-vs-biased-writer", bound: 3, body: func() {
		l := biasedRWMutex()
		explore.Run(l.write, steps(l.read, l.write))
		l.idle()
	}},
	{name: "spread-readers-vs-writer", bound: 2, reach: []string{"shared"}, body: func() {
		l := newRWMutex()
		l.spread()
		explore.Run(l.read, l.write, l.read)
		l.idle()
	}},
	{name: "spreading-vs-writer", bound: 3, body: func() {
		l := newRWMutex()
		explore.Run(steps(l.spread, l.read, l.spread, l.read), steps(l.write, l.tryBoth))
		l.idle()
	}},
	{name: "foreign-read-unlock-vs-writer", bound: 2, body: func() {
		l := newRWMutex()
		explore.Run(steps(l.RLock, l.spread, l.RLock, l.RLock)) // one hold in the word, and two in task 1's shard
		explore.Run(l.endRead, steps(l.endRead, l.endRead), l.write)
		l.idle()
	}},
	{name: "cancelled-writer", bound: 2, reach: bothOutcomes, body: func() {
		l := newRWMutex()
		explore.Run(l.RLock)
		explore.Run(l.endRead, l.writeOrCancel, l.read)
		l.idle()
	}},
	// The first reader stays, so only the cancellation can let the second one in.
	{name: "reader-behind-cancelled-writer", bound: 2, body: func() {
		l := newRWMutex()
		ctx, cancel := explore.WithCancel()
		l.RLock()
		explore.Run(func() { must(l.LockContext(ctx) != nil, "the writer to be kept out") }, l.read, cancel)
		l.RUnlock()
		l.idle()
	}},
	{name: "fair-reader-vs-writer-and-try", bound: 2, body: func() {
		l := newRWMutex().in(fair())
		explore.Run(l.read, l.write, l.tryBoth)
		l.idle()
	}},
	// Task 2 has no reader in its own shard, so it takes the state's count below zero for a moment.
	{name: "try-to-read-vs-negative-count", bound: 2, body: func() {
		l := newRWMutex()
		explore.Run(steps(l.spread, l.RLock))
		explore.Run(func() {
			must(l.TryRLock(), "a read hold beside readers")
			l.endRead()
		}, l.RUnlock)
		l.idle()
	}},
	{name: "reader-reenters-past-writer", bound: 3, reach: bothOutcomes, body: func() {
		l, m := newRWMonitor()
		explore.Run(func() {
			l.RLock()
			l.read()
			must(m.ReadHoldCount() == 1, "one read hold")
			must(errors.Is(l.LockContext(context.Background()), synchronized.ErrUpgrade), "ErrUpgrade")
			l.endRead()
		}, l.writeOrCancel)
		l.idle()
	}},
	{name: "lone-reader-gives-way-to-the-next", bound: 2, body: func() {
		l, m := newRWMonitor()
		read := func() {
			l.RLock()
			must(m.ReadHoldCount() == 1, "one read hold")
			l.endRead()
		}
		explore.Run(read, read, l.write)
		l.idle()
	}},
	{name: "lone-reader-moves-to-the-roll", bound: 3, body: func() {
		l, m := newRWMonitor()
		engine := (*rw.Monitor)(unsafe.Pointer(m))
		explore.Run(l.RLock)
		explore.Run(l.read, func() {
			ids, _ := engine.Readers(1)
			must(slices.Equal(ids, []sys.ID{1}) && engine.Reads(1), "task 1 as the only reader")
		})
		explore.Run(l.endRead)
		l.idle()
	}},
	// Task 1 has a hold on the first page, which either task may split.
	{name: "roll-splits-under-readers", bound: 2, body: func() {
		l, m := newRWMonitor()
		engine := (*rw.Monitor)(unsafe.Pointer(m))
		explore.Run(steps(l.RLock, l.read, engine.Heat))
		explore.Run(func() {
			l.read()
			must(m.ReadHoldCount() == 1, "one read hold")
		}, l.read, func() {
			ids, _ := engine.Readers(2)
			must(slices.Contains(ids, 1), "task 1 among the readers")
		})
		explore.Run(l.endRead)
		l.idle()
	}},
	{name: "downgrade", bound: 2, reach: []string{"shared"}, body: func() {
		l, _ := newRWMonitor()
		explore.Run(l.Lock)
		explore.Run(func() {
			l.visit()
			written := l.data.Get()
			l.RLock()
			l.Unlock()
			l.look()
			must(l.data.Get() == written, "no writer during a downgrade")
			l.RUnlock()
		}, l.write, l.read)
		l.idle()
	}},
	// Readers that are asleep when task 1 unlocks meet inside, before it is back in. One wakes the other.
	{name: "readers-get-in-together", bound: 2, reach: []string{"together"}, body: func() {
		l := newRWMutex()
		var together explore.Plain[bool]
		var arrived [2]signal
		var left explore.Ghost
		reader := func(i int) func() {
			return func() {
				l.RLock()
				if arrived[i].send(); together.Get() {
					arrived[1-i].receive()
					explore.Reach("together")
				}
				left.Add(1)
				l.endRead()
			}
		}
		explore.Run(l.Lock)
		explore.Run(func() {
			together.Set(asleep(2) && asleep(3))
			l.Unlock()
			l.Lock()
			must(!together.Get() || left.Get() == 2, "those who had queued to go first")
			l.Unlock()
		}, reader(0), reader(1))
		l.idle()
	}},
	// Task 1 passes the writer until that is overdue, and its last read must then wait.
	{name: "reader-passes-queued-writer", bound: 2, ticks: 1, reach: []string{"cancelled", "succeeded", "closed"}, body: func() {
		l := newRWMutex()
		explore.Run(l.Lock)
		explore.Run(func() {
			l.Unlock()
			l.read()
			if l.write(); l.turnstile.Closed() {
				explore.Reach("closed")
			}
			l.read()
		}, l.writeOrCancel)
		l.idle()
	}},
	{name: "reader-behind-cancelled-queued-writer", bound: 2, reach: bothOutcomes, body: func() {
		l := newRWMutex()
		explore.Run(l.Lock)
		explore.Run(l.Unlock, l.writeOrCancel, l.read)
		l.idle()
	}},
	// The turnstile stays taken, as by a TryLock that is about to fail, so the readers
	// that an overdue writer has turned away have only its cancellation to let them in.
	{name: "reader-behind-cancelled-overdue-writer", bound: 1, reach: []string{"turned away"}, body: func() {
		l := newRWMutex()
		ctx, cancel := explore.WithCancel()
		must(l.turnstile.Try(99, lock.Mutex), "a free lock")
		explore.Run(
			func() { must(l.LockContext(ctx) != nil, "the writer to be kept out") },
			steps(l.turnstile.Exhaust, l.read),
			func() {
				if asleep(2) {
					explore.Reach("turned away")
				}
				cancel()
			})
		l.turnstile.Release(99, lock.Mutex)
		l.idle()
	}},
	{name: "cancelled-reader-vs-admission", bound: 1, reach: bothOutcomes, body: func() {
		l := newRWMutex()
		explore.Run(l.Lock)
		explore.Run(steps(l.Unlock, l.write), l.readOrCancel, l.read)
		l.idle()
	}},
	// Task 2 may have woken itself, and so can be gone, and its waiter in use again, before task 3 is woken.
	{name: "cancelled-reader-is-gone-before-the-next-wakes", bound: 2, reach: bothOutcomes, body: func() {
		l, other := newRWMutex(), newMutex(nil)
		explore.Run(steps(l.Lock, other.Lock))
		explore.Run(steps(l.Unlock, other.Unlock), steps(l.readOrCancel, other.Lock, other.Unlock), l.read)
		l.idle()
	}},
	{name: "cancelled-fair-writer", bound: 1, reach: bothOutcomes, body: func() {
		l, _ := newRWMonitor()
		explore.Run(l.in(fair()).RLock)
		explore.Run(l.endRead, l.writeOrCancel, l.read)
		l.idle()
	}},
	// Task 1 may have found the shards by way of a, and use them when they are b's.
	{name: "shards-move-to-another-lock", bound: 3, body: func() {
		a, b := newRWMutex(), newRWMutex()
		a.spread()
		explore.Run(a.read, steps(a.write, b.spread, b.read, a.write))
		a.idle()
		b.idle()
	}},
	{name: "shards-reopen-under-a-reader", bound: 3, body: func() {
		l := newRWMutex()
		l.spread()
		explore.Run(steps(l.read, l.read), steps(l.write, l.spread, l.read, l.write))
		l.idle()
	}},
	{name: "copy-of-spread-rwmutex", bound: 3, body: func() {
		l, twin := newRWMutex(), newRWMutex()
		l.spread()
		overwrite(twin.rwLocker.(*synchronized.RWMutex), l.rwLocker.(*synchronized.RWMutex))
		explore.Run(steps(l.read, twin.write), steps(twin.read, l.write))
		l.idle()
		twin.idle()
	}},
	{name: "assert-held-vs-gathering", bound: 2, body: func() {
		l := newRWMutex()
		l.spread()
		explore.Run(l.RLock)
		explore.Run(l.read, steps(l.rwLocker.(*synchronized.RWMutex).AssertRHeld, l.endRead), l.tryBoth)
		l.idle()
	}},
}
