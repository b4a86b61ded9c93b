// Bench compares package cluster with etcd's concurrency.Mutex, against an etcd
// in this process, with its log synced to disk.
//
//	go run ./internal/bench
//
// It prints a row for each case: the ratio is our time for a section over the
// peer's, as the median of interleaved repetitions. The times go to standard
// error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
)

type benchmark struct {
	name, work, peer    string
	target              string
	clients, goroutines int  // goroutines for each client
	writes              bool // the section writes a key in etcd
	repetitions         int
	span                time.Duration // of each repetition, for each side
}

var benchmarks = []benchmark{
	{"15", "one hot key; 4 clients of 16 goroutines each", "etcd concurrency.Mutex; a session per goroutine",
		"0.05", 4, 16, false, 7, 500 * time.Millisecond},
	{"15u", "uncontended Do", "etcd concurrency.Mutex",
		"1.10", 1, 1, false, 401, 10 * time.Millisecond},
	{"15w", "as 15; each section writes to etcd", "etcd concurrency.Mutex; a session per goroutine",
		"none", 4, 16, true, 5, 500 * time.Millisecond},
}

// A locker runs f under the benchmark's one lock.
type locker func(ctx context.Context, f func(context.Context) error) error

func main() {
	members := flag.Int("members", 1, "how many etcd members to run")
	flag.Parse()
	if *members < 1 || *members > 7 {
		fmt.Fprintln(os.Stderr, "bench: -members must be from 1 to 7")
		os.Exit(2)
	}
	if err := run(*members); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(members int) error {
	etcd, err := localetcd.Start(localetcd.Options{Members: members})
	if err != nil {
		return err
	}
	defer etcd.Close()
	fmt.Println("case, work, peer, ratio, target")
	for _, b := range benchmarks {
		if err := b.run(etcd.Endpoints()); err != nil {
			return err
		}
	}
	return nil
}

func (b benchmark) run(endpoints []string) error {
	var ours, peers []locker
	work := func(context.Context) error { return nil }
	for range b.clients {
		client, err := localetcd.Dial(endpoints)
		if err != nil {
			return err
		}
		defer client.Close()
		locks, err := cluster.New(client, cluster.Options{Prefix: "ours"})
		if err != nil {
			return err
		}
		defer locks.Close()
		for range b.goroutines {
			session, err := concurrency.NewSession(client)
			if err != nil {
				return err
			}
			defer session.Close()
			ours, peers = append(ours, ourLocker(locks)), append(peers, peerLocker(session))
		}
		if b.writes {
			work = writer(client)
		}
	}

	var times [2][]float64
	var ratios []float64
	for i := -1; i < b.repetitions; i++ { // the first only warms up
		var pair [2]float64
		for _, side := range [2]int{i & 1, ^i & 1} {
			var err error
			if pair[side], err = measure([2][]locker{ours, peers}[side], work, b.span); err != nil {
				return err
			}
		}
		if i >= 0 {
			times[0], times[1] = append(times[0], pair[0]), append(times[1], pair[1])
			ratios = append(ratios, pair[0]/pair[1])
		}
	}
	fmt.Printf("%s, %s, %s, %.3f, %s\n", b.name, b.work, b.peer, median(ratios), b.target)
	fmt.Fprintf(os.Stderr, "\tours %.0f µs, peer %.0f µs; ratios from %.3f to %.3f\n",
		median(times[0]), median(times[1]), slices.Min(ratios), slices.Max(ratios))
	return nil
}

func ourLocker(locks *cluster.Locks) locker {
	return func(ctx context.Context, f func(context.Context) error) error {
		return locks.Do(ctx, "hot", func(ctx context.Context, _ *cluster.Hold) error { return f(ctx) })
	}
}

func peerLocker(session *concurrency.Session) locker {
	m := concurrency.NewMutex(session, "peer/hot")
	return func(ctx context.Context, f func(context.Context) error) error {
		if err := m.Lock(ctx); err != nil {
			return err
		}
		return errors.Join(f(ctx), m.Unlock(ctx))
	}
}

func writer(client *clientv3.Client) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := client.Put(ctx, "data", "value")
		return err
	}
}

// measure runs a goroutine for each locker for about span, and returns the
// microseconds for each section. It fails if two sections overlap.
func measure(lockers []locker, work func(context.Context) error, span time.Duration) (float64, error) {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	var inside, sections atomic.Int64
	section := func(ctx context.Context) error {
		defer inside.Add(-1)
		if inside.Add(1) != 1 {
			return errors.New("two sections overlap")
		}
		sections.Add(1)
		return work(ctx)
	}
	var running sync.WaitGroup
	start := time.Now()
	for _, lock := range lockers {
		running.Go(func() {
			for ctx.Err() == nil && time.Since(start) < span {
				if err := lock(ctx, section); err != nil {
					fail(err)
				}
			}
		})
	}
	running.Wait()
	return float64(time.Since(start).Microseconds()) / float64(sections.Load()), context.Cause(ctx)
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
