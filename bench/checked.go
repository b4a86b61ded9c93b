package main

import (
	"github.com/go-synchronized/synchronized"
	"github.com/sasha-s/go-deadlock"
)

func checkedRows() []row {
	var outer, inner synchronized.Mutex
	var theirOuter, theirInner deadlock.Mutex
	ours := timed(func(n int) {
		for range n {
			outer.Lock()
			inner.Lock()
			inner.Unlock() //lint:ignore SA2001 The lock is what is measured.
			outer.Unlock()
		}
	})
	return []row{{
		number: 14, work: "two nested Mutexes, Check on", peer: "go-deadlock", target: 0.10,
		ours: func(n int) cost {
			defer synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true})()
			return ours(n)
		},
		theirs: timed(func(n int) {
			for range n {
				theirOuter.Lock()
				theirInner.Lock()
				theirInner.Unlock() //lint:ignore SA2001 The lock is what is measured.
				theirOuter.Unlock()
			}
		}),
	}}
}
