package queued_test

import (
	"context"
	"fmt"

	"github.com/go-synchronized/synchronized/queued"
)

// A gate lets everyone through while it is open, and can be shut again.
func ExampleSynchronizer() {
	const shut, open = 0, 1
	var gate queued.Synchronizer

	go gate.Release(func(int64) (int64, bool) { return open, true })
	err := gate.AcquireShared(context.Background(), func(state int64) (int64, bool) {
		return state, state != shut
	})
	fmt.Println(gate.State(), err)
	// Output: 1 <nil>
}

func ExampleSemaphore() {
	megabytes := queued.NewSemaphore(100)
	if err := megabytes.Acquire(context.Background(), 70); err != nil {
		return
	}
	fmt.Println(megabytes.TryAcquire(40))
	megabytes.Release(70)
	fmt.Println(megabytes.TryAcquire(40))
	// Output:
	// false
	// true
}

// A pool shrinks while its connections are out. None is taken back.
func ExampleSemaphore_Resize() {
	connections := queued.NewSemaphore(10)
	connections.TryAcquire(8)
	connections.Resize(5)
	fmt.Println(connections.Available(), connections.Waiting())
	connections.Release(4)
	fmt.Println(connections.Available())
	// Output:
	// -3 0
	// 1
}

func ExampleLatch() {
	started := queued.NewLatch(3)
	for range 3 {
		go started.CountDown()
	}
	started.Wait()
	fmt.Println(started.Count())
	// Output: 0
}

func ExampleSpinLock() {
	var l queued.SpinLock
	l.Lock()
	defer l.Unlock()
	fmt.Println(l.TryLock())
	// Output: false
}
