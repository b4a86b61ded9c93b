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
	clients, goroutines int // goroutines for each client
	store               store
	repetitions         int
	span                time.Duration // of each repetition, for each side
}

// A store is where each section makes a fenced write, if anywhere.
type store int

const (
	noStore store = iota
	sameEtcd
	// Writes to another etcd don't raise the revision of the locks' own, as those to a
	// database wouldn't. Each new token then costs a write.
	otherEtcd
)

const sessions = "etcd concurrency.Mutex; a session per goroutine"

var benchmarks = []benchmark{
	{"15", "one hot key; 4 clients of 16 goroutines each; no tokens", sessions, "0.05", 4, 16, noStore, 7, 500 * time.Millisecond},
	{"15w", "as 15; each section makes a fenced write to the same etcd", sessions, "0.75", 4, 16, sameEtcd, 7, 500 * time.Millisecond},
	{"15x", "as 15; each section makes a fenced write to another etcd", sessions, "0.75", 4, 16, otherEtcd, 7, 500 * time.Millisecond},
	{"15u", "uncontended Do", "etcd concurrency.Mutex", "1.10", 1, 1, noStore, 401, 10 * time.Millisecond},
}

// A section does its work, and may ask for its fencing token.
type section func(ctx context.Context, token func() int64) error

// A locker runs f under the benchmark's one lock.
type locker func(ctx context.Context, f section) error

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
	other, err := localetcd.Start(localetcd.Options{Members: 1})
	if err != nil {
		return err
	}
	defer other.Close()
	stores := map[store][]string{sameEtcd: etcd.Endpoints(), otherEtcd: other.Endpoints()}
	fmt.Println("case, work, peer, ratio, target")
	for _, b := range benchmarks {
		if err := b.run(etcd.Endpoints(), stores[b.store]); err != nil {
			return err
		}
	}
	return nil
}

func (b benchmark) run(endpoints, storeEndpoints []string) error {
	work := func(context.Context, func() int64) error { return nil }
	if b.store != noStore {
		client, err := localetcd.Dial(storeEndpoints)
		if err != nil {
			return err
		}
		defer client.Close()
		work = fencedWrite(client)
	}
	var ours, peers []locker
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
	}

	var times [2][]float64
	var ratios []float64
	for i := -1; i < b.repetitions; i++ { // the first only warms up
		var pair [2]float64
		for _, side := range [2]int{i & 1, ^i & 1} {
			var err error
			pair[side], err = measure([2][]locker{ours, peers}[side], work, b.span)
			if err != nil {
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
	return func(ctx context.Context, f section) error {
		return locks.Do(ctx, "hot", func(ctx context.Context, h *cluster.Hold) error { return f(ctx, h.Token) })
	}
}

func peerLocker(session *concurrency.Session) locker {
	m := concurrency.NewMutex(session, "peer/hot")
	return func(ctx context.Context, f section) error {
		if err := m.Lock(ctx); err != nil {
			return err
		}
		return errors.Join(f(ctx, func() int64 { return m.Header().Revision }), m.Unlock(ctx))
	}
}

// fencedWrite returns a section that fails if the store has seen a higher token.
func fencedWrite(client *clientv3.Client) section {
	return func(ctx context.Context, token func() int64) error {
		mark := fmt.Sprintf("%019d", token()) // etcd compares values as text
		resp, err := client.Txn(ctx).
			If(clientv3.Compare(clientv3.Value("fence"), ">", mark)).
			Else(clientv3.OpPut("data", "value"), clientv3.OpPut("fence", mark)).
			Commit()
		if err == nil && resp.Succeeded {
			err = errors.New("the store has seen a higher token")
		}
		return err
	}
}

// measure runs a goroutine for each locker for about span, and returns the
// microseconds for each section. It fails if two sections overlap.
func measure(lockers []locker, work section, span time.Duration) (float64, error) {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	var inside, sections atomic.Int64
	alone := func(ctx context.Context, token func() int64) error {
		defer inside.Add(-1)
		if inside.Add(1) != 1 {
			return errors.New("two sections overlap")
		}
		sections.Add(1)
		return work(ctx, token)
	}
	var running sync.WaitGroup
	start := time.Now()
	for _, lock := range lockers {
		running.Go(func() {
			for ctx.Err() == nil && time.Since(start) < span {
				if err := lock(ctx, alone); err != nil {
					fail(err)
				}
			}
		})
	}
	running.Wait()
	return float64(time.Since(start).Microseconds()) / float64(sections.Load()), context.Cause(ctx)
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
