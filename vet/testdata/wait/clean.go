package wait

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized"
)

func (b *Box) Loops(ctx context.Context) error {
	b.Lock()
	defer b.Unlock()
	for !b.full {
		synchronized.Wait(b)
	}
	for !b.full {
		if err := b.WaitContext(ctx); err != nil {
			return err
		}
	}
	for !b.full {
		b.sleep()
	}
again:
	if !b.full {
		b.Wait()
		goto again
	}
	return b.Await(ctx, func() bool { return b.full })
}

func (b *Box) sleep() { b.Wait() }

func (b *Box) WaitForChange() { b.Wait() }

func (b *Box) LoopAroundDo() {
	for done := false; !done; {
		b.Do(func() {
			if done = b.full; !done {
				b.Wait()
			}
		})
	}
}

func (b *Box) Nested() {
	b.Do(func() { b.inner() })
}

func (b *Box) inner() {
	b.other.Do(func() {
		for !b.full {
			b.Wait()
		}
	})
}

func Aliases(a *int, get func() *int) {
	var boxed any = a
	same := get()
	synchronized.Do(a, func() {
		for *a == 0 {
			synchronized.Wait(boxed)
			synchronized.Wait(same)
		}
	})
}

func (b *Box) Keys(k string) {
	b.keys.Do(k, func() {
		for !b.full {
			b.keys.Wait(k[:])
		}
	})
}

func NotMonitors(wg *sync.WaitGroup, cond *sync.Cond) {
	wg.Wait()
	cond.Wait()
}

func (b *Box) Silenced(ctx context.Context) {
	//synchronized:ignore a pause that a notification may cut short
	b.Do(func() { _ = b.WaitContext(ctx) })
}
