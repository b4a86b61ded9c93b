package guarded

import (
	"context"

	"github.com/go-synchronized/synchronized"
)

type Family struct {
	rw     synchronized.RWMutex
	m      synchronized.Monitor
	shared int                       // guarded by rw
	guest  int                       // guarded by m
	own    int                       // guarded by this
	safe   synchronized.Guarded[int] // guarded by rw
}

func (f *Family) Use(ctx context.Context, o *synchronized.Owner) int {
	f.rw.RDo(func() {
		_ = f.shared
		f.shared++ // want `f.shared is written with only a read hold on f.rw`
	})
	synchronized.DoAll(ctx, []any{&f.rw}, func() error { f.shared++; return nil })
	synchronized.DoAll(ctx, []any{f.rw.RLocker()}, func() error {
		f.shared++ // want `with only a read hold`
		return nil
	})
	o.Lock(&f.m)
	f.guest++
	o.Unlock(&f.m)
	f.guest++ // want `f.guest is written without f.m`
	return synchronized.Get(f, func() int { return f.own }) + f.safe.Load()
}
