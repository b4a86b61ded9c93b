package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// Options configures [New]. The zero value is valid.
type Options struct {
	// Prefix starts every key that is stored in etcd. Processes exclude each
	// other only if they have the same one. Slashes at its end don't count.
	// The default is "synchronized".
	Prefix string

	// TTL is the lease's time to live: about how long a dead process's keys
	// stay locked. It runs from 1 s to 24 h, and is rounded up to whole seconds
	// and to the server's minimum. The default is 10 s.
	TTL time.Duration
}

const (
	defaultTTL = 10 * time.Second
	minTTL     = time.Second
	maxTTL     = 24 * time.Hour
)

// Locks is one process's access to the monitors under a prefix. It is safe for
// concurrent use. Two Locks exclude each other as two processes do, even if they
// share a client.
type Locks struct {
	config
	lines lines

	mu      sync.Mutex
	closed  bool
	current *lease
	leases  sync.WaitGroup // their goroutines
}

// config is what a Locks shares with its leases.
type config struct {
	client *clientv3.Client
	layout layout
	ttl    time.Duration
	label  string // the value of our keys, for whoever looks at them

	// grace is how long a call may outlast its context to tidy up in etcd.
	grace time.Duration
}

// New returns Locks that use client. It doesn't contact etcd; the first call
// that needs a lease does.
func New(client *clientv3.Client, opts Options) (*Locks, error) {
	if client == nil {
		return nil, errors.New("cluster: nil etcd client")
	}
	layout, err := newLayout(opts.Prefix)
	if err != nil {
		return nil, err
	}
	ttl := cmp.Or(opts.TTL, defaultTTL)
	if ttl < minTTL || ttl > maxTTL {
		return nil, fmt.Errorf("cluster: TTL is %v; it must be from %v to %v", ttl, minTTL, maxTTL)
	}
	host, _ := os.Hostname()
	return &Locks{config: config{
		client: client,
		layout: layout,
		ttl:    (ttl + time.Second - 1).Truncate(time.Second),
		label:  fmt.Sprintf("pid %d on %s", os.Getpid(), host),
		grace:  500 * time.Millisecond,
	}}, nil
}

// Do calls f while holding key, and releases it however f ends. A key is any
// string of 1 to 1,024 bytes, and is compared exactly.
//
// The context that f receives owns the hold. A call on l with that context, or
// one derived from it, re-enters key at once, from any goroutine. A call with
// any other context waits, even inside f. The context is cancelled when f
// returns, when ctx ends, and when the hold is lost; in the last case its
// [context.Cause] matches [ErrLost].
//
// If the hold was lost before f returned, Do returns ErrLost, whatever f did.
// Otherwise it returns f's error, or the reason why f never ran: ctx.Err(),
// ErrLost, [ErrUnreachable], or a refusal from etcd. If etcd is silent, Do may
// outlast ctx by up to a second.
//
// Among the callers of one Locks, the end of a section happens before the start
// of the key's next one, even if the hold was lost.
func (l *Locks) Do(ctx context.Context, key string, f func(ctx context.Context, h *Hold) error) error {
	return l.do(ctx, []string{key}, blocking, f)
}

// TryDo is [Locks.Do], but returns [ErrBusy] rather than wait for another
// caller. It does wait for etcd's answer.
func (l *Locks) TryDo(ctx context.Context, key string, f func(ctx context.Context, h *Hold) error) error {
	return l.do(ctx, []string{key}, trying, f)
}

// DoAll is [Locks.Do] for a set of keys. Every process takes them in the same
// order, so calls that hold nothing else never deadlock on each other.
// Duplicates are fine, keys is left as it was, and a call that fails holds
// nothing new.
//
// The Hold's token is good for each of the keys. To wait on one of them,
// re-enter it with Do and use that section's Hold.
func (l *Locks) DoAll(ctx context.Context, keys []string, f func(ctx context.Context, h *Hold) error) error {
	return l.do(ctx, slices.Compact(slices.Sorted(slices.Values(keys))), blocking, f)
}

// A mode says what a call does about a key that is taken.
type mode int

const (
	blocking mode = iota
	trying
)

// maxLeases is how many leases a call goes through before it reports the loss.
const maxLeases = 3

func (l *Locks) do(ctx context.Context, keys []string, mode mode, f func(context.Context, *Hold) error) error {
	switch {
	case ctx == nil:
		return errNilContext
	case f == nil:
		return errors.New("cluster: nil function")
	}
	for _, key := range keys {
		if err := checkKey(key); err != nil {
			return err
		}
	}
	for n := 1; ; n++ {
		s, err := l.begin(ctx, keys, mode)
		if err == nil {
			return s.run(f)
		}
		if _, early := errors.AsType[earlyLoss](err); !early || n == maxLeases {
			return err
		}
	}
}

// join returns the lease, which it starts if there is none. It may not have been
// granted yet. The caller must leave it.
func (l *Locks) join() (*lease, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || l.client.Ctx().Err() != nil {
		return nil, errClosed
	}
	if l.current == nil || !l.current.join() {
		l.current = newLease(l.config)
		l.leases.Go(l.current.run)
	}
	return l.current, nil
}

// Close fails the calls that wait, cancels the sections that run, and refuses
// new calls. When the sections have returned it revokes the lease, which frees
// their keys. It waits for them no longer than the lease has left to live.
//
// An error means that the lease was left to expire. Close doesn't close the etcd
// client, and a second call does no harm.
func (l *Locks) Close() error {
	l.mu.Lock()
	last := l.current
	l.closed, l.current = true, nil
	l.mu.Unlock()
	if last == nil {
		l.leases.Wait()
		return nil
	}
	last.end(errShutDown)
	l.leases.Wait()
	return last.revokeErr
}
