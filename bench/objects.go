package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-synchronized/synchronized"
	"golang.org/x/sync/semaphore"
)

type locked struct {
	sync.Mutex
	count int
}

// do is the peer of every Do.
//
//go:noinline
func (l *locked) do(f func()) {
	l.Lock()
	defer l.Unlock()
	f()
}

func standardDo(count int) trial {
	objs := make([]*locked, count)
	for i := range objs {
		objs[i] = new(locked)
	}
	return timed(func(n int) {
		for i := 0; n > 0; n, i = n-1, step(i, count) {
			o := objs[i]
			o.do(func() { o.count++ })
		}
	})
}

const deferring = "sync.Mutex, defer"

func objectRows() (rows []row) {
	type plain struct{ count int }
	for _, count := range []int{1, 1024 * *scale} {
		objs := make([]*plain, count)
		for i := range objs {
			objs[i] = new(plain)
		}
		rows = append(rows, row{
			number: 7, work: fmt.Sprintf("Do on plain pointers, %d of them", count), peer: deferring, target: 2, theirs: standardDo(count),
			ours: timed(func(n int) {
				for i := 0; n > 0; n, i = n-1, step(i, count) {
					o := objs[i]
					synchronized.Do(o, func() { o.count++ })
				}
			}),
		})
	}
	own := new(struct {
		synchronized.Monitor
		count int
	})
	return append(rows, row{number: 7, work: "Do on a struct that embeds a Monitor", peer: deferring, target: 2, theirs: standardDo(1),
		ours: timed(func(n int) {
			for range n {
				synchronized.Do(own, func() { own.count++ })
			}
		})})
}

func guardedRows() []row {
	var g synchronized.Guarded[int]
	return []row{{number: 18, work: "Guarded.Do", peer: deferring, target: 1.5, theirs: standardDo(1),
		ours: timed(func(n int) {
			for range n {
				g.Do(func(count *int) { *count++ })
			}
		})}}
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
		{number: 9, work: "Monitor.LockContext, uncontended", peer: "x/sync/semaphore", theirs: theirs,
			ours: timed(func(n int) {
				for ; n > 0 && monitor.LockContext(ctx) == nil; n-- {
					monitor.Unlock()
				}
			})},
		{number: 9, work: "Mutex.LockContext, uncontended", peer: "x/sync/semaphore", target: 0.40, theirs: theirs,
			ours: timed(func(n int) {
				for ; n > 0 && mutex.LockContext(ctx) == nil; n-- {
					mutex.Unlock()
				}
			})},
	}
}
