package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/go-synchronized/synchronized"
	"github.com/moby/locker"
	"k8s.io/utils/keymutex"
)

func accounts(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf("account-%04d", i)
	}
	return keys
}

// over makes a trial in which each goroutine goes round the keys from a place of
// its own. It must not be inlined, for the same reason as ourReadWrite.
//
//go:noinline
func over(keys []string, goroutines int, use func(key string)) trial {
	return together(goroutines, func(g, n int) {
		for i := g * len(keys) / goroutines; n > 0; n, i = n-1, step(i, len(keys)) {
			use(keys[i])
		}
	})
}

func keyedRows() []row {
	keys := accounts(1024 * *scale)
	var keyed synchronized.Keyed[string]
	moby, hashed := locker.New(), keymutex.NewHashed(0)
	var exact, inexact []row
	for _, goroutines := range []int{1, runtime.GOMAXPROCS(0) * *scale} {
		work := fmt.Sprintf("Keyed[string], %d keys, %d at a time", len(keys), goroutines)
		ours := over(keys, goroutines, func(key string) {
			keyed.Lock(key)
			keyed.Unlock(key)
		})
		exact = append(exact, row{number: 10, work: work, peer: "moby/locker", target: 0.30, ours: ours,
			theirs: over(keys, goroutines, func(key string) {
				moby.Lock(key)
				_ = moby.Unlock(key)
			})})
		inexact = append(inexact, row{number: 11, work: work, peer: "keymutex", target: 1.3, ours: ours,
			theirs: over(keys, goroutines, func(key string) {
				hashed.LockKey(key)
				_ = hashed.UnlockKey(key)
			})})
	}
	for _, nanos := range []int{0, 100} {
		goroutines, outside := 8**scale, nanos*hundredNanos()/100
		exact = append(exact, row{number: 10, peer: "moby/locker",
			work: fmt.Sprintf("Keyed[string], one key, %d goroutines, %d ns outside", goroutines, nanos),
			ours: over(keys[:1], goroutines, func(key string) {
				keyed.Lock(key)
				keyed.Unlock(key)
				busy(outside)
			}),
			theirs: over(keys[:1], goroutines, func(key string) {
				moby.Lock(key)
				_ = moby.Unlock(key)
				busy(outside)
			})})
	}
	allocating := func() { garbage.Store(new([64]int)); busy(2 * hundredNanos()) }
	exact = append(exact, row{number: 10, peer: "moby/locker",
		work: "Keyed[string], 1,000 goroutines that allocate, on 4 threads for each core",
		ours: overcommitted(over(keys, 1000, func(key string) { keyed.Do(key, allocating) })),
		theirs: overcommitted(over(keys, 1000, func(key string) {
			moby.Lock(key)
			allocating()
			_ = moby.Unlock(key)
		})), ops: 100_000})
	return append(exact, inexact...)
}

var garbage atomic.Pointer[[64]int]

// overcommitted has the kernel take threads off their cores, as it does on a busy machine.
func overcommitted(t trial) trial {
	return func(n int) cost {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4 * runtime.NumCPU()))
		return t(n)
	}
}

// countedLocks is what a program writes for itself to read by key.
type countedLocks struct {
	mu    sync.Mutex
	locks map[string]*countedLock
}

type countedLock struct {
	sync.RWMutex
	users int
}

func (c *countedLocks) pin(key string) *countedLock {
	c.mu.Lock()
	l := c.locks[key]
	if l == nil {
		l = new(countedLock)
		c.locks[key] = l
	}
	l.users++
	c.mu.Unlock()
	return l
}

func (c *countedLocks) unpin(key string, l *countedLock) {
	c.mu.Lock()
	if l.users--; l.users == 0 {
		delete(c.locks, key)
	}
	c.mu.Unlock()
}

func (c *countedLocks) read(key string) {
	l := c.pin(key)
	l.RLock()
	l.RUnlock() //lint:ignore SA2001 The lock is what is measured.
	c.unpin(key, l)
}

func (c *countedLocks) write(key string) {
	l := c.pin(key)
	l.Lock()
	l.Unlock() //lint:ignore SA2001 The lock is what is measured.
	c.unpin(key, l)
}

// oneKeyMix has many goroutines use one key flat out, and write once in twenty uses.
func oneKeyMix(goroutines int, read, write func(key string)) trial {
	return over(accounts(1), goroutines, func(key string) {
		if rand.IntN(20) == 0 {
			write(key)
		} else {
			read(key)
		}
	})
}

func rwKeyedRows() (rows []row) {
	var keyed synchronized.RWKeyed[string]
	counted := countedLocks{locks: map[string]*countedLock{}}
	read := func(key string) {
		keyed.RLock(key)
		keyed.RUnlock(key)
	}
	write := func(key string) {
		keyed.Lock(key)
		keyed.Unlock(key)
	}
	for _, keys := range [][]string{accounts(1024 * *scale), accounts(1)} {
		for _, goroutines := range []int{1, runtime.GOMAXPROCS(0) * *scale} {
			rows = append(rows, row{
				number: 17, work: fmt.Sprintf("RWKeyed[string] reads, %d keys, %d at a time", len(keys), goroutines),
				peer: "map of RWMutexes", target: 0.80,
				ours: over(keys, goroutines, read), theirs: over(keys, goroutines, counted.read),
			})
		}
	}
	crowd := 64 * *scale
	return append(rows, row{number: 17, work: fmt.Sprintf("RWKeyed[string], one key, %d goroutines, 5%% writes", crowd),
		peer: "map of RWMutexes", ours: oneKeyMix(crowd, read, write), theirs: oneKeyMix(crowd, counted.read, counted.write)})
}
