package cluster_test

import (
	"context"

	"github.com/go-synchronized/synchronized/cluster"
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
