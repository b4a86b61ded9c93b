package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/clustertest"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// This file gives the manual's fragments of Go what they need to compile.

type (
	ledger interface {
		Debit(ctx context.Context, account string, amount int, token int64) error
	}
	jobQueue interface {
		Ready(ctx context.Context) bool
		Take(ctx context.Context, token int64) error
	}
)

var _ = func(ctx context.Context, client *clientv3.Client, store ledger, amount int) error {
	locks, err := cluster.New(client, cluster.Options{Prefix: "/billing/locks"}) // client is a *clientv3.Client
	if err != nil {
		return err
	}
	defer locks.Close()

	err = locks.Do(ctx, "account/42", func(ctx context.Context, h *cluster.Hold) error {
		return store.Debit(ctx, "account/42", amount, h.Token())
	})
	return err
}

var _ = func(ctx context.Context, locks *cluster.Locks, jobs jobQueue) error {
	err := locks.Do(ctx, "jobs", func(ctx context.Context, h *cluster.Hold) error {
		for !jobs.Ready(ctx) {
			if err := h.Wait(ctx); err != nil {
				return err
			}
		}
		return jobs.Take(ctx, h.Token())
	})
	return err
}

var _ = func(ctx context.Context, locks *cluster.Locks, items []int, errs []error, add func(int) body) error {
	err := locks.Do(ctx, "total", func(ctx context.Context, _ *cluster.Hold) error {
		var wg sync.WaitGroup
		for i, item := range items {
			wg.Go(func() { errs[i] = locks.Do(ctx, "total", add(item)) }) // wrong: each re-enters
		}
		wg.Wait()
		return errors.Join(errs...)
	})
	return err
}

var _ = func(ctx context.Context, locks *cluster.Locks, items []int, errs []error, add func(int) body) error {
	err := locks.Do(ctx, "total", func(ctx context.Context, h *cluster.Hold) error {
		var wg sync.WaitGroup
		var mu synchronized.Mutex
		for i, item := range items {
			wg.Go(func() { mu.Do(func() { errs[i] = add(item)(ctx, h) }) })
		}
		wg.Wait()
		return errors.Join(errs...)
	})
	return err
}

var _ = func(ctx context.Context, locks *cluster.Locks, build func(context.Context, int64) error) error {
	wait, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	h, err := locks.Acquire(wait, "report")
	if errors.Is(err, context.DeadlineExceeded) {
		holders, _ := locks.Holders(ctx, "report")
		return fmt.Errorf("the report is busy: %v", holders)
	} else if err != nil {
		return err
	}
	defer h.Release() // in case of a panic
	return errors.Join(build(h.Context(), h.Token()), h.Release())
}

var _ = func(t *testing.T) (*cluster.Locks, error) {
	locks, err := cluster.New(clustertest.Start(t), cluster.Options{})
	return locks, err
}
