package wait

import (
	"context"

	"github.com/go-synchronized/synchronized"
)

type Box struct {
	synchronized.Monitor
	full  bool
	other synchronized.Monitor
	keys  synchronized.Keyed[string]
}

func (b *Box) Take() {
	b.Lock()
	defer b.Unlock()
	if !b.full {
		b.Wait() // want `Wait on b outside a loop; another goroutine can get in first, so put it in a for loop`
	}
}

func (b *Box) Once(ctx context.Context, owner *synchronized.Owner) {
	b.Do(func() { _ = b.WaitContext(ctx) })             // want `WaitContext on b outside a loop`
	synchronized.Do(b, func() { synchronized.Wait(b) }) // want `outside a loop`
	owner.Do(b, func() { owner.Wait(b) })               // want `outside a loop`
	b.keys.Do("k", func() { b.keys.Wait("k") })         // want `Wait on b.keys\["k"\] outside a loop`
}

func (b *Box) LoopAroundGoroutine() {
	for range 3 {
		go func() {
			b.Do(func() { b.Wait() }) // want `outside a loop`
		}()
	}
}

func (b *Box) WrongField(ctx context.Context) {
	b.other.Lock()
	defer b.other.Unlock()
	for !b.full {
		b.Wait() // want `Wait on b, but the monitor held here is b.other; wait on that, or lock b first`
	}
	_ = b.Await(ctx, func() bool { return b.full }) // want `Await on b, but the monitor held here is b.other`
}

func WrongObject(a, b *int, m map[int]int) {
	synchronized.Do(a, func() {
		for *a == 0 {
			synchronized.Wait(b) // want `Wait on b, but the monitor held here is a`
			synchronized.Wait(m) // want `Wait on m, but the monitor held here is a`
		}
	})
}

func WrongAny(a, b any) {
	synchronized.Do(a, func() {
		for {
			synchronized.Wait(b) // want `Wait on b, but the monitor held here is a`
		}
	})
}

func WrongLocal() {
	a, b := new(Box), new(Box)
	a.Do(func() {
		for !a.full {
			b.Wait() // want `the monitor held here is a`
		}
	})
}

func (b *Box) WrongKey() {
	b.keys.Do("a", func() {
		for !b.full {
			b.keys.Wait("b") // want `the monitor held here is b.keys\["a"\]`
		}
	})
}
