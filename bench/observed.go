package main

import (
	"fmt"

	"github.com/go-synchronized/synchronized"
)

// observedRows compares the contended cases with Profile on, and off.
func observedRows() (rows []row) {
	for _, e := range exclusives {
		var parts []row
		for _, goroutines := range []int{2, 8, 64, 1024} {
			goroutines *= *scale
			for _, work := range []struct {
				name   string
				inside int
			}{{"no work", 0}, {"100 ns inside", hundredNanos()}} {
				off := contended(goroutines, work.inside, 0)(e.make)
				parts = append(parts, row{
					number: 19, work: fmt.Sprintf("%s, %d goroutines, %s", e.name, goroutines, work.name), peer: "the same, off",
					theirs: off,
					ours: func(n int) cost {
						defer synchronized.SetDiagnostics(synchronized.Diagnostics{Profile: true})()
						return off(n)
					},
				})
			}
		}
		rows = append(rows, row{number: 19, work: e.name + ", contended, Profile on: geometric mean",
			peer: "the same, off", target: 1.10, parts: parts, combine: geometricMean, listed: true})
	}
	return rows
}
