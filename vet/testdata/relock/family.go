package relock

import (
	"context"

	"github.com/go-synchronized/synchronized"
)

func ok() error { return nil }

func GuardedEntersItself(ctx context.Context, g *synchronized.Guarded[int]) {
	g.Do(func(*int) { g.Store(1) })                                                       // want `g is locked again while it is held`
	g.When(ctx, func(*int) bool { return g.Load() > 0 }, func(*int) error { return nil }) // want `g is locked again`
}

func ReadSections(rw *synchronized.RWMutex, m *synchronized.RWMonitor, keys *synchronized.RWKeyed[string]) {
	rw.RDo(func() { rw.RDo(func() {}) })     // want `rw is locked for reading while it is held for reading`
	m.RDo(func() { m.Do(func() {}) })        // want `m is locked for writing while it is held for reading.*ErrUpgrade`
	keys.RDo("a", func() { keys.Lock("a") }) // want `keys\["a"\] is locked for writing while it is held for reading.*ErrUpgrade`
}

func Sets(ctx context.Context, mu *synchronized.Mutex, rw *synchronized.RWMutex, keys *synchronized.RWKeyed[string]) {
	synchronized.DoAll(ctx, []any{mu, rw}, func() error { return mu.DoContext(ctx, ok) })           // want `mu is locked again`
	synchronized.DoAll(ctx, []any{mu, rw.RLocker()}, func() error { return rw.DoContext(ctx, ok) }) // want `rw is locked for writing while it is held for reading`
	keys.DoSet(ctx, nil, []string{"a"}, func() error { return keys.DoContext(ctx, "a", ok) })       // want `ErrUpgrade`
}

func FamilyIsClean(ctx context.Context, g, other *synchronized.Guarded[int], keys *synchronized.RWKeyed[string], t *T) {
	g.Do(func(n *int) { *n = other.Load() })
	g.Store(g.Load())
	keys.RDo("a", func() { keys.RDo("a", func() {}); keys.Do("b", func() {}) })
	keys.DoSet(ctx, []string{"a"}, []string{"a"}, func() error { return keys.DoContext(ctx, "a", ok) })
	synchronized.Get(t, func() int { return synchronized.Get(t, t.Get) })
}
