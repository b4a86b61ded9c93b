package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func ExampleLocks() {
	client, err := clientv3.New(clientv3.Config{Endpoints: endpoints})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	locks, err := cluster.New(client, cluster.Options{Prefix: "/billing/locks"})
	if err != nil {
		log.Fatal(err)
	}
	defer locks.Close()

	audit := func(context.Context, *cluster.Hold) error { return nil }
	err = locks.Do(context.Background(), "account/42", func(ctx context.Context, h *cluster.Hold) error {
		fmt.Println("with the section's context:", locks.TryDo(ctx, "account/42", audit))
		fmt.Println("with another:", locks.TryDo(context.Background(), "account/42", audit))
		return nil
	})
	if errors.Is(err, cluster.ErrLost) {
		fmt.Println("another process may have been inside too")
	}
	// Output:
	// with the section's context: <nil>
	// with another: cluster: lock busy
}

// Goroutines that re-enter a key with one section's context take turns, so no addition is lost.
func ExampleLocks_Do_reentry() {
	locks, err := cluster.New(admin, cluster.Options{Prefix: "/orders/locks"})
	if err != nil {
		log.Fatal(err)
	}
	defer locks.Close()

	items, total := []int{1, 2, 3, 4}, 0
	err = locks.Do(context.Background(), "total", func(ctx context.Context, _ *cluster.Hold) error {
		var wg sync.WaitGroup
		errs := make([]error, len(items))
		for i, item := range items {
			wg.Go(func() {
				errs[i] = locks.Do(ctx, "total", func(context.Context, *cluster.Hold) error {
					total += item
					return nil
				})
			})
		}
		wg.Wait()
		return errors.Join(errs...)
	})
	fmt.Println(total, err)
	// Output: 10 <nil>
}

func ExampleLocks_DoSet() {
	locks, err := cluster.New(admin, cluster.Options{Prefix: "/files/locks"})
	if err != nil {
		log.Fatal(err)
	}
	defer locks.Close()

	// Write a file, while nobody can remove its directory.
	err = locks.DoSet(context.Background(), []string{"/docs/a"}, []string{"/docs"}, func(ctx context.Context, _ *cluster.Hold) error {
		list := func(context.Context, *cluster.Hold) error { return nil }
		fmt.Println("another reader:", locks.RDo(context.Background(), "/docs", list))
		fmt.Println("another writer:", locks.TryDo(context.Background(), "/docs", list))
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// another reader: <nil>
	// another writer: cluster: lock busy
}

func ExampleLocks_Acquire() {
	locks, err := cluster.New(admin, cluster.Options{Prefix: "/reports/locks", Label: "web-2"})
	if err != nil {
		log.Fatal(err)
	}
	defer locks.Close()

	wait, cancel := context.WithTimeout(context.Background(), time.Minute)
	h, err := locks.Acquire(wait, "monthly")
	cancel() // the hold goes on
	if err != nil {
		log.Fatal(err)
	}
	holders, err := locks.Holders(h.Context(), "monthly")
	if err := errors.Join(err, h.Release()); err != nil {
		log.Fatal(err)
	}
	fmt.Println("it was held by", holders[0].Label)
	// Output: it was held by web-2
}

func ExampleHold_Wait() {
	locks, err := cluster.New(admin, cluster.Options{Prefix: "/jobs/locks"})
	if err != nil {
		log.Fatal(err)
	}
	defer locks.Close()

	var job string // between processes, this would be in a database
	produced := make(chan error)
	go func() {
		produced <- locks.Do(context.Background(), "jobs", func(ctx context.Context, h *cluster.Hold) error {
			job = "send the invoices"
			return h.Notify(ctx)
		})
	}()
	err = locks.Do(context.Background(), "jobs", func(ctx context.Context, h *cluster.Hold) error {
		for job == "" {
			if err := h.Wait(ctx); err != nil {
				return err
			}
		}
		fmt.Println(job)
		return nil
	})
	if err := errors.Join(err, <-produced); err != nil {
		log.Fatal(err)
	}
	// Output: send the invoices
}
