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

func ExampleGet() {
	visits := map[string]int{"home": 3}
	fmt.Println(synchronized.Get(visits, func() int { return visits["home"] }))
	// Output: 3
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

// One call takes locks of several kinds, in an order that can't deadlock.
func ExampleDoAll_mutexes() {
	var till synchronized.Mutex
	var prices synchronized.RWMutex
	err := synchronized.DoAll(context.Background(), []any{&till, prices.RLocker()}, func() error {
		fmt.Println(synchronized.Inspect(&till).Holds, synchronized.Inspect(&prices).Readers)
		return nil
	})
	fmt.Println(err)
	// Output:
	// 1 1
	// <nil>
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

func ExampleGuarded() {
	var visits synchronized.Guarded[int]
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() { visits.Do(func(n *int) { *n++ }) })
	}
	wg.Wait()
	fmt.Println(visits.Load())
	// Output: 100
}

func ExampleGuarded_Repair() {
	var pair synchronized.Guarded[[2]int]
	func() {
		defer func() { _ = recover() }()
		pair.Do(func(p *[2]int) { p[0] -= 30; panic("halfway") })
	}()
	err := pair.DoContext(context.Background(), func(*[2]int) error { return nil })
	fmt.Println(errors.Is(err, synchronized.ErrPoisoned))

	_ = pair.Repair(func(p *[2]int) error { p[1] = -p[0]; return nil })
	fmt.Println(pair.Load())
	// Output:
	// true
	// [-30 30]
}

func ExampleDoBoth() {
	var ann, bob synchronized.Guarded[int]
	ann.Store(100)
	_ = synchronized.DoBoth(context.Background(), &ann, &bob, func(from, to *int) error {
		*from, *to = *from-30, *to+30
		return nil
	})
	fmt.Println(&ann, &bob)
	// Output: 70 30
}

// A queue with room for two needs no condition variable, and no signal.
func ExampleGuarded_When() {
	var queue synchronized.Guarded[[]int]
	ctx := context.Background()
	hasRoom := func(q *[]int) bool { return len(*q) < 2 }
	hasItem := func(q *[]int) bool { return len(*q) > 0 }
	go func() {
		for i := range 3 {
			_ = queue.When(ctx, hasRoom, func(q *[]int) error {
				*q = append(*q, i)
				return nil
			})
		}
	}()
	for range 3 {
		_ = queue.When(ctx, hasItem, func(q *[]int) error {
			fmt.Println((*q)[0])
			*q = (*q)[1:]
			return nil
		})
	}
	// Output:
	// 0
	// 1
	// 2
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

func ExampleRWMutex_RDo() {
	var mu synchronized.RWMutex
	config := map[string]string{"mode": "fast"}
	mu.RDo(func() { fmt.Println(config["mode"], mu.TryLock()) })
	// Output: fast false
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

func ExampleRWMonitor_RDo() {
	var m synchronized.RWMonitor
	m.RDo(func() {
		m.RDo(func() { fmt.Println(m.ReadHoldCount()) }) // A reader re-enters.
	})
	// Output: 2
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

func ExampleCond_Waiting() {
	var mu synchronized.Mutex
	returned := synchronized.NewCond(&mu)
	mu.Lock()
	defer mu.Unlock()
	go mu.Do(func() {
		fmt.Println(returned.Waiting(), "waiting")
		returned.Signal()
		fmt.Println(returned.Waiting(), "waiting")
	})
	returned.Wait()
	// Output:
	// 1 waiting
	// 0 waiting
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

// Every key has the class's fairness, and reports give its name with the key.
func ExampleKeyed_SetClass() {
	var accounts synchronized.Keyed[string]
	accounts.SetClass(synchronized.NewClass("account", synchronized.ClassOptions{Fair: true, ShowKeys: true}))

	defer synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true})()
	defer synchronized.OnReport(func(r synchronized.Report) { fmt.Printf("%v at %s\n", r.Kind, r.Parties[0].Wants) })()
	accounts.Do("ann", func() { accounts.Do("bob", func() {}) })
	accounts.Do("bob", func() { accounts.Do("ann", func() {}) })
	// Output: lock order at Keyed key "ann" (class "account")
}

func ExampleRWKeyed() {
	var files synchronized.RWKeyed[string]
	files.RDo("a.txt", func() {
		release, shared := files.TryRAcquire("a.txt")
		release()
		_, exclusive := files.TryAcquire("a.txt")
		fmt.Println(shared, exclusive)
	})
	fmt.Println(files.Len())
	// Output:
	// true false
	// 0
}

// Writing a file takes a read hold on each directory above it, so that none of
// them can be moved meanwhile.
func ExampleRWKeyed_DoSet() {
	var paths synchronized.RWKeyed[string]
	err := paths.DoSet(context.Background(), []string{"docs/june/a.txt"}, []string{"docs", "docs/june"}, func() error {
		fmt.Println(paths.HoldCount("docs/june/a.txt"), paths.ReadHoldCount("docs"))
		return nil
	})
	fmt.Println(err)
	// Output:
	// 1 1
	// <nil>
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

func ExampleOwner_Lock() {
	var object synchronized.Monitor
	thread := synchronized.NewOwner("main")
	thread.Lock(&object)                // monitorenter
	fmt.Println(thread.Unlock(&object)) // monitorexit
	if errors.Is(thread.Unlock(&object), synchronized.ErrNotOwner) {
		fmt.Println("IllegalMonitorStateException")
	}
	// Output:
	// <nil>
	// IllegalMonitorStateException
}

func ExampleOwner_State() {
	var object synchronized.Monitor
	waiter := synchronized.NewOwner("waiter")
	waiter.Lock(&object)
	var wg sync.WaitGroup
	wg.Go(func() {
		object.Do(func() {
			fmt.Println(waiter.State())
			object.Notify()
			fmt.Println(waiter.State()) // It has yet to get the monitor back.
		})
	})
	waiter.Wait(&object)
	fmt.Println(waiter.State(), waiter.Unlock(&object))
	wg.Wait()
	// Output:
	// waiting
	// blocked
	// running <nil>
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
