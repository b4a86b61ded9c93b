package story

import (
	"slices"
	"testing"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
)

func TestReduceKeepsOnlyWhatIsNeeded(t *testing.T) {
	all := make([]judge.Choice, 10_000)
	for i := range all {
		all[i].Key = uint64(i)
	}
	for _, needed := range [][]judge.Choice{nil, {all[0]}, {all[17], all[18], all[9_999]}} {
		runs := 0
		got := Reduce(all, func(choices []judge.Choice) bool {
			runs++
			return !slices.ContainsFunc(needed, func(c judge.Choice) bool { return !slices.Contains(choices, c) })
		}, func() bool { return true })
		if !slices.Equal(got, needed) || runs > 100 {
			t.Errorf("got %v in %d runs, want %v", got, runs, needed)
		}
	}
}
