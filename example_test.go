package synchronized_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized"
)

func ExampleDo() {
	visits := map[string]int{}
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() {
			synchronized.Do(visits, func() { visits["home"]++ })
		})
	}
	wg.Wait()
	fmt.Println(visits["home"])
	// Output: 100
}

func ExampleDoAll() {
	type account struct{ balance int }
	from, to := &account{100}, &account{0}
	err := synchronized.DoAll(context.Background(), []any{from, to}, func() error {
		from.balance -= 30
		to.balance += 30
		return nil
	})
	fmt.Println(from.balance, to.balance, err)
	// Output: 70 30 <nil>
}

func ExampleWait() {
	mailbox := new(string)
	go synchronized.Do(mailbox, func() {
		*mailbox = "hello"
		synchronized.Notify(mailbox)
	})
	synchronized.Do(mailbox, func() {
		for *mailbox == "" {
			synchronized.Wait(mailbox)
		}
		fmt.Println(*mailbox)
	})
	// Output: hello
}

func ExampleMonitor() {
	var counter struct {
		synchronized.Monitor
		n int
	}
	increment := func() { counter.Do(func() { counter.n++ }) }

	counter.Do(func() {
		increment() // The holder re-enters.
		increment()
		fmt.Println(counter.n, counter.HoldCount())
	})
	// Output: 2 1
}

func ExampleMonitor_Await() {
	var m synchronized.Monitor
	arrived := 0
	for range 3 {
		go m.Do(func() { arrived++ }) // No Notify is needed.
	}
	m.Lock()
	defer m.Unlock()
	err := m.Await(context.Background(), func() bool { return arrived == 3 })
	fmt.Println(arrived, err)
	// Output: 3 <nil>
}

func ExampleMutex() {
	var mu synchronized.Mutex
	mu.Lock()
	defer mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	result := make(chan error)
	go func() { result <- mu.DoContext(ctx, func() error { return nil }) }()
	fmt.Println(<-result)
	// Output: context deadline exceeded
}

func ExampleRWMutex() {
	var mu synchronized.RWMutex
	config := map[string]string{}
	mu.Do(func() { config["mode"] = "fast" })

	mu.RLock()
	defer mu.RUnlock()
	fmt.Println(config["mode"])
	// Output: fast
}

func ExampleRWMonitor() {
	var m synchronized.RWMonitor
	m.Lock()
	m.RLock()
	m.Unlock() // This downgrades: no writer can get in between.
	defer m.RUnlock()

	err := m.DoContext(context.Background(), func() error { return nil })
	fmt.Println(m.HoldCount(), m.ReadHoldCount(), errors.Is(err, synchronized.ErrUpgrade))
	// Output: 0 1 true
}

func ExampleCond() {
	var mu synchronized.Mutex
	ready, changed := false, synchronized.NewCond(&mu)
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()

	fmt.Println(mu.DoContext(context.Background(), func() (err error) {
		for !ready && err == nil {
			err = changed.WaitContext(ctx)
		}
		return err
	}))
	// Output: context deadline exceeded
}

func ExampleKeyed() {
	var files synchronized.Keyed[string]
	files.Do("a.txt", func() {
		fmt.Println(files.HoldCount("a.txt"), files.HoldCount("b.txt"), files.Len())
	})
	fmt.Println(files.Len())
	// Output:
	// 1 0 1
	// 0
}

func ExampleKeyed_Acquire() {
	var jobs synchronized.Keyed[int]
	release, err := jobs.Acquire(context.Background(), 7)
	if err != nil {
		return
	}
	go func() {
		defer release() // Any goroutine may release.
		fmt.Println("job 7 runs")
	}()
	jobs.Do(7, func() { fmt.Println("job 7 is free") })
	// Output:
	// job 7 runs
	// job 7 is free
}

func ExampleOwner() {
	task, session := synchronized.NewOwner("upload"), new(int)
	task.Enter(session)

	var wg sync.WaitGroup
	wg.Go(func() {
		fmt.Println(synchronized.Inspect(session).Owner)
		task.Exit(session)
	})
	wg.Wait()
	fmt.Println(synchronized.Inspect(session).State)
	// Output:
	// owner "upload"
	// unlocked
}

func ExampleClass() {
	buffers := synchronized.NewClass("buffer", synchronized.ClassOptions{Bias: synchronized.BiasEager})
	var m synchronized.Monitor
	m.SetClass(buffers)
	m.Do(func() { fmt.Println(synchronized.Inspect(&m).State) })

	var wg sync.WaitGroup
	wg.Go(func() {
		m.Do(func() { fmt.Println(synchronized.Inspect(&m).State) })
	})
	wg.Wait()
	fmt.Println(buffers.Stats().Revocations)
	// Output:
	// biased
	// thin
	// 1
}
