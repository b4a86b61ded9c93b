package main

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/moby/locker"
	"golang.org/x/sync/semaphore"
	"k8s.io/utils/keymutex"
)

func objectRows() (rows []row) {
	type plain struct{ count int }
	type locked struct {
		sync.Mutex
		count int
	}
	for _, count := range []int{1, 1024 * *scale} {
		ours, theirs := make([]*plain, count), make([]*locked, count)
		for i := range count {
			ours[i], theirs[i] = new(plain), new(locked)
		}
		rows = append(rows, row{
			number: 7, work: fmt.Sprintf("Do on plain pointers, %d of them", count), peer: "sync.Mutex", target: 2,
			ours: timed(func(n int) {
				for i := 0; n > 0; n, i = n-1, step(i, count) {
					o := ours[i]
					synchronized.Do(o, func() { o.count++ })
				}
			}),
			theirs: timed(func(n int) {
				for i := 0; n > 0; n, i = n-1, step(i, count) {
					o := theirs[i]
					o.Lock()
					o.count++
					o.Unlock()
				}
			}),
		})
	}
	type embedder struct {
		synchronized.Monitor
		count int
	}
	own, guests, guest := new(embedder), new(embedder), synchronized.NewOwner("guest")
	return append(rows,
		row{number: 7, work: "Do on a struct that embeds a Monitor", peer: "sync.Mutex", theirs: rows[0].theirs,
			ours: timed(func(n int) {
				for range n {
					synchronized.Do(own, func() { own.count++ })
				}
			})},
		row{number: 7, work: "Owner.Do on the same", peer: "sync.Mutex", theirs: rows[0].theirs,
			ours: timed(func(n int) {
				for range n {
					guest.Do(guests, func() { guests.count++ })
				}
			})})
}

func step(i, count int) int {
	if i++; i == count {
		return 0
	}
	return i
}

func contextRows() []row {
	// A context that can be cancelled, as a server's are, and never is.
	ctx, cancel := context.WithCancel(context.Background())
	_ = cancel
	var monitor synchronized.Monitor
	var mutex synchronized.Mutex
	sem := semaphore.NewWeighted(1)
	theirs := timed(func(n int) {
		for ; n > 0 && sem.Acquire(ctx, 1) == nil; n-- {
			sem.Release(1)
		}
	})
	return []row{
		{number: 9, work: "Monitor.LockContext, uncontended", peer: "x/sync/semaphore", target: 0.30, theirs: theirs,
			ours: timed(func(n int) {
				for ; n > 0 && monitor.LockContext(ctx) == nil; n-- {
					monitor.Unlock()
				}
			})},
		{number: 9, work: "Mutex.LockContext, uncontended", peer: "x/sync/semaphore", target: 0.30, theirs: theirs,
			ours: timed(func(n int) {
				for ; n > 0 && mutex.LockContext(ctx) == nil; n-- {
					mutex.Unlock()
				}
			})},
	}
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
	keys := make([]string, 1024**scale)
	for i := range keys {
		keys[i] = fmt.Sprintf("account-%04d", i)
	}
	var keyed synchronized.Keyed[string]
	moby, hashed := locker.New(), keymutex.NewHashed(0)
	var exact, inexact []row
	for _, goroutines := range []int{1, runtime.GOMAXPROCS(0) * *scale} {
		work := fmt.Sprintf("Keyed[string], %d keys, %d at a time", len(keys), goroutines)
		ours := over(keys, goroutines, func(key string) {
			keyed.Lock(key)
			keyed.Unlock(key)
		})
		exact = append(exact, row{number: 10, work: work, peer: "moby/locker", target: 0.33, ours: ours,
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
	return append(exact, inexact...)
}
