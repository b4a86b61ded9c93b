// Counter has several replicas add to one number in etcd, each with a plain read
// and then a fenced write, under a cluster lock.
//
//	go run ./examples/counter
//	go run ./examples/counter -endpoints 127.0.0.1:2379
//
// Without -endpoints it starts an etcd of its own on loopback. With it, several
// copies may run at once, and the count stays in etcd under /counter-example/.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

const (
	lockPrefix = "/counter-example/locks"
	countKey   = "/counter-example/count"
	fenceKey   = "/counter-example/fence"
)

func main() {
	endpoints := flag.String("endpoints", "", "comma-separated etcd `addresses` (default: start one in this process)")
	replicas := flag.Int("replicas", 3, "how many clients count, each with its own lease")
	n := flag.Int("n", 100, "how much each replica adds")
	flag.Parse()
	if flag.NArg() > 0 || *replicas < 1 || *n < 1 {
		fmt.Fprintln(os.Stderr, "counter: takes no arguments, and -replicas and -n must be at least 1")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	total, err := run(ctx, strings.Fields(strings.ReplaceAll(*endpoints, ",", " ")), *replicas, *n)
	if err != nil {
		fmt.Fprintln(os.Stderr, "counter:", err)
		os.Exit(1)
	}
	fmt.Printf("%d replicas added %d each; the count is %d\n", *replicas, *n, total)
}

// run returns the highest count that a replica wrote.
func run(ctx context.Context, endpoints []string, replicas, n int) (int, error) {
	if len(endpoints) == 0 {
		etcd, err := localetcd.Start(localetcd.Options{Members: 1})
		if err != nil {
			return 0, err
		}
		defer etcd.Close()
		endpoints = etcd.Endpoints()
	}
	counts, errs := make([]int, replicas), make([]error, replicas)
	var running sync.WaitGroup
	for i := range replicas {
		running.Go(func() { counts[i], errs[i] = replica(ctx, endpoints, n) })
	}
	running.Wait()
	return slices.Max(counts), cmp.Or(errs...)
}

// replica stands for one process of a service.
func replica(ctx context.Context, endpoints []string, n int) (count int, err error) {
	client, err := clientv3.New(clientv3.Config{Endpoints: endpoints, Logger: zap.NewNop()})
	if err != nil {
		return 0, err
	}
	defer client.Close()
	locks, err := cluster.New(client, cluster.Options{Prefix: lockPrefix})
	if err != nil {
		return 0, err
	}
	defer locks.Close()

	for i := 0; i < n && err == nil; i++ {
		err = locks.Do(ctx, "count", func(ctx context.Context, h *cluster.Hold) error {
			old, err := load(ctx, client, h.Token())
			if err != nil {
				return err
			}
			count = old + 1
			_, err = fenced(ctx, client, h.Token(), clientv3.OpPut(countKey, strconv.Itoa(count)))
			return err
		})
	}
	return count, err
}

// load is fenced like a write, so that once we have read the count, no earlier
// holder can still change it.
func load(ctx context.Context, client *clientv3.Client, token int64) (int, error) {
	resp, err := fenced(ctx, client, token, clientv3.OpGet(countKey))
	if err != nil {
		return 0, err
	}
	kvs := resp.Responses[0].GetResponseRange().Kvs
	if len(kvs) == 0 {
		return 0, nil
	}
	return strconv.Atoi(string(kvs[0].Value))
}

// fenced carries out op and records token, unless a higher one is on record.
func fenced(ctx context.Context, client *clientv3.Client, token int64, op clientv3.Op) (*clientv3.TxnResponse, error) {
	mark := fmt.Sprintf("%019d", token) // etcd compares values as text
	resp, err := client.Txn(ctx).
		If(clientv3.Compare(clientv3.Value(fenceKey), ">", mark)).
		Else(op, clientv3.OpPut(fenceKey, mark)).
		Commit()
	if err == nil && resp.Succeeded {
		err = errStale
	}
	return resp, err
}

var errStale = errors.New("the store has seen a later holder's token")
