// Package story cuts a failing schedule down to the switches that matter, and tells it.
package story

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
)

// Script returns the file by which the scheduler makes these choices, and no others of its own.
func Script(choices []judge.Choice) (file []byte) {
	byKey := func(a, b judge.Choice) int { return cmp.Compare(a.Key, b.Key) }
	for _, c := range slices.SortedFunc(slices.Values(choices), byKey) {
		file = binary.LittleEndian.AppendUint64(file, c.Key)
		file = binary.LittleEndian.AppendUint64(file, c.Chosen)
	}
	return file
}

// Reduce returns some of the choices, with which the run still fails. It takes out ever
// smaller stretches of them, until no single one can go or more reports false.
func Reduce(choices []judge.Choice, fails func([]judge.Choice) bool, more func() bool) []judge.Choice {
	// After a hang, tickers go on making choices until the time-out. Those that matter are the first few.
	for n := 16; n < len(choices)/4 && more(); n *= 4 {
		if fails(choices[:n]) {
			choices = choices[:n]
		}
	}
	for size := len(choices); size > 0; {
		before := len(choices)
		// The last choices go first, since taking one out changes what the later ones mean.
		for end := len(choices); end > 0; end -= size {
			if !more() {
				return choices
			}
			if rest := slices.Concat(choices[:max(end-size, 0)], choices[end:]); fails(rest) {
				choices = rest
			}
		}
		if size > 1 || len(choices) == before {
			size /= 2
		}
		size = min(size, len(choices))
	}
	return choices
}
