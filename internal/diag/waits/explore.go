//go:build explore

package waits

import "github.com/go-synchronized/synchronized/internal/diag/stack"

func init() { allStacks = func() stack.Snapshot { return stack.Snapshot{} } }

// WantSweep stands in for a wait that has asked for a sweep and ended.
func WantSweep() { wantSweep() }
