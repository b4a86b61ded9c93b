//go:build explore

package explore_test

import (
	"context"
	"errors"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
)

type guarded struct {
	synchronized.Guarded[int]
	room
}

func (g *guarded) add(n *int) { g.visit(); *n++ }
func (g *guarded) once()      { g.Do(g.add) }

// when returns a task that adds one, once the value is at least want.
func (g *guarded) when(ctx context.Context, want int) func() {
	return func() {
		outcome(g.When(ctx, func(n *int) bool { g.enter(); g.leave(); return *n >= want }, func(n *int) error {
			must(*n >= want, "When to call f only when ready")
			g.add(n)
			return nil
		}))
	}
}

var guardedScenarios = []scenario{
	{name: "when-vs-light-section", bound: 2, body: func() {
		g := lightened(place[guarded]())
		explore.Run(g.when(context.Background(), 2), steps(g.once, g.once))
		must(g.Load() == 3, "three sections")
		idle(engine(g))
	}},
	{name: "when-chain", bound: 2, body: func() {
		g, ctx := place[guarded](), context.Background()
		explore.Run(g.when(ctx, 2), g.when(ctx, 1), func() { g.Store(1) })
		idle(engine(g))
	}},
	{name: "when-vs-cancel", bound: 1, reach: bothOutcomes, body: func() {
		g := place[guarded]()
		ctx, _ := explore.WithCancel()
		explore.Run(g.when(ctx, 1), g.when(context.Background(), 1), g.once)
		idle(engine(g))
	}},
	{name: "when-on-biased-guarded", bound: 3, body: func() {
		g := place[guarded]()
		g.SetClass(eager(0, 0))
		explore.Run(g.once)
		explore.Run(g.when(context.Background(), 2), g.once)
		idle(engine(g))
	}},
	{name: "when-vs-poison", bound: 2, body: func() {
		g, own := place[guarded](), errors.New("halfway")
		explore.Run(func() {
			err := g.When(context.Background(), func(n *int) bool { return *n > 0 }, func(*int) error { return nil })
			must(errors.Is(err, synchronized.ErrPoisoned), "the waiter to be told")
		}, func() {
			_ = recovered(func() { g.Do(func(n *int) { g.add(n); panic(own) }) }, own)
		})
		idle(engine(g))
	}},
}
