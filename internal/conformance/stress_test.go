package conformance_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

var stressFlag = flag.Duration("stress", 0, "how long each stress test runs (default: a second or less)")

// stressFor returns a function that reports whether there is time left.
func stressFor(usual time.Duration) func() bool {
	if *stressFlag > 0 {
		usual = *stressFlag
	} else if testing.Short() {
		usual /= 4
	}
	start := time.Now()
	return func() bool { return time.Since(start) < usual }
}

// A cell is a lock and the data that shows whether it excludes.
type cell struct {
	t       *testing.T
	lock    anyLock
	writing bool
	version int
	readers atomic.Int32
}

// write needs the lock. It calls during, which keeps the lock, in the middle.
func (c *cell) write(during func()) {
	version := c.version
	if c.writing || c.readers.Load() != 0 {
		c.t.Errorf("a %T let a writer in beside someone else", c.lock)
	}
	c.writing = true
	during()
	if c.version != version {
		c.t.Errorf("a %T let someone write beside a writer", c.lock)
	}
	c.writing, c.version = false, version+1
}

func (c *cell) read(during func()) {
	c.readers.Add(1)
	version := c.version
	during()
	if c.writing || c.version != version {
		c.t.Errorf("a %T let a reader in beside a writer", c.lock)
	}
	c.readers.Add(-1)
}

func nothing() {}

func succeed() error { return nil }

// A mix is workers that use random cells, while others are put in their place.
type mix struct {
	t       *testing.T
	cells   [64]atomic.Pointer[cell]
	keyed   [2]synchronized.Keyed[int] // The second of each is fair.
	rwKeyed [2]synchronized.RWKeyed[int]
	classes []*synchronized.Class // not yet added to reached
	reached map[lock.Counter]uint64

	cancelledEntries, cancelledWaits, notifiedWaits atomic.Uint64
}

var transitions = map[lock.Counter]string{
	lock.Biases: "bias", lock.Revocations: "revocation", lock.BulkRebiases: "bulk rebias",
	lock.BulkRevocations: "bulk revoke",
	lock.Inflations:      "inflation", lock.Deflations: "deflation",
}

func TestStressEverythingAtOnce(t *testing.T) {
	leavesNothing(t)
	defer synchronized.OnReport(func(r synchronized.Report) { t.Errorf("a false report: %v", r) })()
	goroutines, timeLeft := runtime.NumGoroutine(), stressFor(time.Second)
	m := &mix{t: t, reached: map[lock.Counter]uint64{}}
	m.keyed[1].SetClass(synchronized.NewClass("keys", synchronized.ClassOptions{Fair: true}))
	m.rwKeyed[1].SetClass(synchronized.NewClass("keys", synchronized.ClassOptions{Fair: true}))
	for i := range m.cells {
		m.cells[i].Store(&cell{t: t, lock: objectLock{new(int)}})
	}

	var stop atomic.Bool
	defer stop.Store(true)
	var workers []*locktest.Call
	for i := range uint64(8) {
		workers = append(workers, locktest.Go(t, func() {
			for rng := rand.New(rand.NewPCG(i, 2)); !stop.Load(); {
				m.use(rng)
			}
		}))
	}
	rng := rand.New(rand.NewPCG(0, 1))
	for more := true; more && !t.Failed(); more = timeLeft() {
		m.renew(rng)
	}
	locktest.Until(t, "every ending has been seen", func() bool {
		return min(m.cancelledEntries.Load(), m.cancelledWaits.Load(), m.notifiedWaits.Load()) > 0
	})
	stop.Store(true)
	locktest.WaitAll(workers...)

	for counter, name := range transitions {
		t.Logf("%s: %d", name, m.reached[counter])
		if m.reached[counter] == 0 && (canBias() || counter == lock.Inflations || counter == lock.Deflations) {
			t.Errorf("no lock reached a %s", name)
		}
	}
	for i := range m.cells {
		subject{}.wantFree(t, m.cells[i].Load().lock)
	}
	locktest.Equal(t, "Len at rest", m.keyed[0].Len()+m.keyed[1].Len()+m.rwKeyed[0].Len()+m.rwKeyed[1].Len(), 0)
	locktest.Until(t, "the goroutines end", func() bool { return runtime.NumGoroutine() <= goroutines })
}

func (m *mix) class(opts synchronized.ClassOptions) *synchronized.Class {
	c := synchronized.NewClass("stress", opts)
	m.classes = append(m.classes, c)
	return c
}

// renew replaces cells with new ones, and forces each transition on those as
// the workers find them.
func (m *mix) renew(rng *rand.Rand) {
	lock.ForgiveFences()
	publish := func(l anyLock) *cell {
		c := &cell{t: m.t, lock: l}
		m.cells[rng.IntN(len(m.cells))].Store(c)
		return c
	}
	// contest publishes l held, and keeps it until someone is queued.
	contest := func(l anyLock) {
		l.Lock()
		c := publish(l)
		entrant := locktest.Go(m.t, func() { l.Do(func() { c.write(nothing) }) })
		c.write(func() {
			locktest.Until(m.t, "someone is queued", func() bool { return engineOf(l).Inspect().Entering > 0 })
		})
		l.Unlock()
		entrant.Wait()
	}
	for _, make := range []func() classedLock{
		func() classedLock { return new(synchronized.Monitor) },
		func() classedLock { return new(synchronized.Mutex) },
		func() classedLock { return new(synchronized.RWMonitor) },
		func() classedLock { return new(synchronized.RWMutex) },
		func() classedLock { return new(guardedLock) },
	} {
		of := func(c *synchronized.Class) anyLock {
			l := make()
			l.SetClass(c)
			return l
		}
		if canBias() {
			for _, state := range []lockState{biased, light} {
				l := of(m.class(synchronized.ClassOptions{}))
				state.reach(m.t, l)
				contest(l)
			}
		}
		// The first contest is a bulk rebias and the second a bulk revoke, each
		// while the workers have the class's other locks.
		eager := m.class(synchronized.ClassOptions{Bias: synchronized.BiasEager, RebiasThreshold: 1, RevokeThreshold: 2})
		for range 2 {
			publish(of(eager))
			contest(of(eager))
		}
		m.starve(of(m.class(synchronized.ClassOptions{})))
		publish(of(m.class(synchronized.ClassOptions{Fair: true})))
	}
	for _, l := range m.otherLocks(rng) {
		publish(l)
	}
	runtime.GC()

	for _, c := range m.classes {
		for counter := range transitions {
			m.reached[counter] += countOf(c, counter)
		}
	}
	m.classes = nil
}

func (m *mix) otherLocks(rng *rand.Rand) []anyLock {
	return []anyLock{
		objectLock{new(int)}, objectLock{make(chan int)}, objectLock{new(withMonitor)}, new(guardedLock),
		keyLock[int]{&m.keyed[0], rng.Int()}, keyLock[int]{&m.keyed[1], rng.Int()},
		rwKeyLock[int]{&m.rwKeyed[0], rng.Int()}, rwKeyLock[int]{&m.rwKeyed[0], rng.Int()}, rwKeyLock[int]{&m.rwKeyed[1], rng.Int()},
		ownerLock{new(int), new(owners)}, ownerLock{new(withMonitor), new(owners)},
		ownerLock{eagerMonitor(eagerClass()), &owners{typed: true}},
	}
}

// starve keeps a waiter queued for longer than it puts up with.
func (m *mix) starve(l anyLock) {
	l.Lock()
	entrant := locktest.Go(m.t, func() { l.Do(nothing) })
	locktest.Until(m.t, "it is queued", func() bool { return engineOf(l).Inspect().Entering > 0 })
	time.Sleep(2 * time.Millisecond)
	l.Unlock()
	entrant.Wait()
}

// use does one random thing to one random cell.
func (m *mix) use(rng *rand.Rand) {
	c := m.cells[rng.IntN(len(m.cells))].Load()
	l := c.lock
	dawdle := []func(){nothing, nothing, runtime.Gosched}[rng.IntN(3)]
	write := func() { c.write(dawdle) }
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(rng.IntN(200))*time.Microsecond)
	defer cancel()

	switch rng.IntN(8) {
	case 0:
		repeat(rng.IntN(50), func() { l.Do(func() { c.write(nothing) }) })
	case 1:
		if l.TryLock() {
			write()
			l.Unlock()
		}
	case 2:
		m.ended(l.DoContext(ctx, func() error { write(); return nil }), &m.cancelledEntries)
	case 3:
		m.useItsOwnWay(ctx, rng, c, dawdle)
	case 4:
		m.wait(ctx, rng, c)
	default:
		if rw, ok := l.(rwLock); !ok {
			l.Do(write)
		} else if rng.IntN(2) == 0 {
			repeat(1+rng.IntN(100), func() { reading(rw, func() { c.read(nothing) }) })
		} else if m.ended(rw.RLockContext(ctx), &m.cancelledEntries) {
			c.read(dawdle)
			rw.RUnlock()
		}
	}
}

// ended reports whether a call succeeded, and counts it if it timed out.
func (m *mix) ended(err error, timeouts *atomic.Uint64) bool {
	if errors.Is(err, context.DeadlineExceeded) {
		timeouts.Add(1)
	} else if err != nil {
		m.t.Error(err)
	}
	return err == nil
}

// useItsOwnWay does what only some kinds of lock can.
func (m *mix) useItsOwnWay(ctx context.Context, rng *rand.Rand, c *cell, dawdle func()) {
	write := func() { c.write(dawdle) }
	var helper sync.WaitGroup
	defer helper.Wait()
	switch l := c.lock.(type) {
	case anyMutex:
		l.Lock()
		helper.Go(func() {
			write()
			l.Unlock()
		})
	case *guardedLock:
		before := l.g.Load()
		helper.Go(func() { l.g.Do(func(n *int) { *n++ }) })
		m.ended(l.g.When([]context.Context{ctx, context.Background()}[rng.IntN(2)],
			func(n *int) bool { return *n > before }, func(*int) error { write(); return nil }), &m.cancelledWaits)
	case rwKeyLock[int]:
		m.useKeys(ctx, rng, c, dawdle)
	case keyLock[int]:
		if release, err := l.keyed.Acquire(ctx, l.key); m.ended(err, &m.cancelledEntries) {
			helper.Go(func() {
				write()
				release()
			})
		}
	case objectLock:
		objs, uses := []any{l.obj}, []func(func()){c.write}
		for range 4 {
			switch other := m.cells[rng.IntN(len(m.cells))].Load(); l := other.lock.(type) {
			case objectLock:
				objs = append(objs, l.obj)
			case *synchronized.Mutex, *synchronized.RWMutex, *synchronized.RWMonitor:
				if rw, ok := l.(rwLock); ok && rng.IntN(2) == 0 {
					objs, uses = append(objs, rw.RLocker()), append(uses, other.read)
				} else {
					objs, uses = append(objs, l), append(uses, other.write)
				}
			}
		}
		m.ended(synchronized.DoAll(ctx, objs, useAll(uses, dawdle)), &m.cancelledEntries)
	case *synchronized.Monitor:
		l.Do(func() {
			version := c.version
			helper.Go(func() { l.Do(write) })
			locktest.Is(m.t, l.Await(context.Background(), func() bool { return c.version != version }), nil)
			write()
		})
	case *synchronized.RWMonitor:
		l.Lock()
		write()
		l.RLock()
		l.Unlock()
		c.read(dawdle)
		l.RUnlock()
	}
}

func useAll(uses []func(during func()), dawdle func()) func() error {
	return func() error {
		for _, use := range uses {
			use(dawdle)
		}
		return nil
	}
}

// useKeys takes c's key of an RWKeyed for a helper, or in a set with others.
func (m *mix) useKeys(ctx context.Context, rng *rand.Rand, c *cell, dawdle func()) {
	l := c.lock.(rwKeyLock[int])
	if way := rng.IntN(3); way < 2 {
		var helpers sync.WaitGroup
		defer helpers.Wait()
		acquire, use := l.keyed.Acquire, c.write
		if way == 1 {
			acquire, use = l.keyed.RAcquire, c.read
		}
		for range 3 {
			if release, err := acquire(ctx, l.key); m.ended(err, &m.cancelledEntries) {
				helpers.Go(func() {
					use(dawdle)
					release()
				})
			}
		}
		return
	}
	var write, read []int
	var uses []func(func())
	for i := range m.cells {
		other := m.cells[i].Load()
		if key, ok := other.lock.(rwKeyLock[int]); !ok || key.keyed != l.keyed {
			continue
		} else if rng.IntN(2) == 0 {
			write, uses = append(write, key.key), append(uses, other.write)
		} else {
			read, uses = append(read, key.key), append(uses, other.read)
		}
	}
	m.ended(l.keyed.DoSet(ctx, write, read, useAll(uses, dawdle)), &m.cancelledEntries)
}

// wait re-enters, and waits either until ctx ends or for a sure notification.
func (m *mix) wait(ctx context.Context, rng *rand.Rand, c *cell) {
	l, ok := c.lock.(anyMonitor)
	if !ok {
		return
	}
	var helper sync.WaitGroup
	defer helper.Wait()
	depth := 1 + rng.IntN(9)
	repeat(depth, l.Lock)
	l.Notify()
	if rng.IntN(2) == 0 {
		m.ended(l.WaitContext(ctx), &m.cancelledWaits)
	} else {
		helper.Go(func() { l.Do(l.NotifyAll) })
		l.Wait()
		m.notifiedWaits.Add(1)
	}
	c.write(nothing)
	locktest.Equal(m.t, "HoldCount after a wait", l.HoldCount(), depth)
	repeat(depth, l.Unlock)
}
