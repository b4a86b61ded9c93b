package guard

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Pair is two guards that have been opened, in the order of their addresses.
type Pair struct {
	first, second *Guard // second is nil if the two are the same
}

// PairOf returns the same Pair whichever way round a and b are given.
func PairOf(a, b *Guard) Pair {
	switch {
	case a == b:
		return Pair{a, nil}
	case a.address() < b.address():
		return Pair{a, b}
	}
	return Pair{b, a}
}

// Enter is [Guard.Enter] on both. If it fails, it holds neither.
func (p Pair) Enter(ctx context.Context) error {
	if watch.Tracing.Get() {
		// The order is not the user's choice, so the order check must not learn from it.
		watch.Holds.InSet(sys.Self(), true)
		defer watch.Holds.InSet(sys.Self(), false)
	}
	err := p.first.Enter(ctx)
	if err != nil || p.second == nil {
		return err
	}
	err = p.second.Enter(ctx)
	if err != nil {
		p.first.Unlock()
	}
	return err
}

// Exit is [Guard.Exit] on both.
func (p Pair) Exit() {
	if p.second != nil {
		p.second.Exit(p.second.state.Load())
	}
	p.first.Exit(p.first.state.Load())
}
