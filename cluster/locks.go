package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-synchronized/synchronized/internal/clusterstats"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// Options configures [New]. The zero value is valid.
type Options struct {
	// Prefix starts every key that is stored in etcd. Processes exclude each
	// other only if they have the same one. Slashes at its end don't count.
	// It is at most 1,024 bytes, with no white space at either end. The default
	// is "synchronized". Keep other data out of PREFIX/v1/.
	Prefix string

	// TTL is the lease's time to live: about how long a dead process's keys
	// stay locked. It runs from 1 s to 24 h, and is rounded up to whole seconds
	// and to the server's minimum. The default is 10 s. It should be several of
	// etcd's election timeouts, so that a change of leader costs no holds.
	TTL time.Duration

	// Label names this process to the others, in [Locks.Holders] and in reports.
	// It is at most 1,024 bytes. The default is like "pid 4711 on web-2".
	Label string

	// ShowKeys has reports and dumps print keys. Otherwise a key appears as a digest,
	// which differs from one process to the next. No error has a key in it either way.
	ShowKeys bool
}

const (
	defaultTTL = 10 * time.Second
	minTTL     = time.Second
	maxTTL     = 24 * time.Hour
)

// Locks is one process's access to the monitors under a prefix. It is safe for
// concurrent use. Two Locks exclude each other as two processes do, even if they
// share a client, so make only one for each prefix.
//
// Processes get a key in the order in which they queued, and so do the callers within
// one. A process may pass a key among its own writers for 64 sections or 25 ms, and then
// queues again.
//
// An uncontended Do makes two writes to etcd. Passing a key within a process makes at most
// one read, and one write if the last section asked for its token and nothing has been
// written to etcd since. An idle process makes about 16 small requests in each TTL, however
// many keys it holds.
type Locks struct {
	config
	lines lines

	mu      sync.Mutex
	closed  atomic.Bool // set under mu
	current *lease
	leases  sync.WaitGroup // counts the goroutines of leases
}

// config is what a Locks shares with its leases.
type config struct {
	client *clientv3.Client
	layout layout
	ttl    time.Duration
	label  string // what is stored as the value of each entry and waiter

	// grace is how long a call may outlast its context to tidy up in etcd.
	grace time.Duration
	// hedgeAfter is how long a request goes unanswered before it is sent again.
	hedgeAfter time.Duration

	stats *clusterstats.Counters
}

// New returns Locks that use client. It doesn't contact etcd; the first call
// that needs a lease does, and fails if a server is older than 3.5.13, or 3.4.31.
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
	if len(opts.Label) > maxKeyLen {
		return nil, fmt.Errorf("cluster: Label is %d bytes long; the limit is %d", len(opts.Label), maxKeyLen)
	}
	host, _ := os.Hostname()
	l := &Locks{config: config{
		client: client,
		layout: layout,
		ttl:    (ttl + time.Second - 1).Truncate(time.Second),
		label:  cmp.Or(opts.Label, fmt.Sprintf("pid %d on %s", os.Getpid(), host)),
		grace:  500 * time.Millisecond,
		stats:  clusterstats.For(layout.prefix),
	}}
	l.hedgeAfter = max(l.patience()/16, 2*retryPause)
	l.lines.showKeys = opts.ShowKeys
	l.lines.admitted.SetClass(l.lines.class())
	return l, nil
}

// Do calls f while holding key, and releases it however f ends. A key is any
// string of 1 to 1,024 bytes, and is compared exactly. Anyone who can read the prefix in
// etcd can read the key.
//
// The context that f receives owns the hold. A call on l with that context, or one
// derived from it, re-enters key: see the package's overview. A call with any other
// context waits for f to return. The context is cancelled when f returns, when ctx ends,
// and when the hold is lost; in the last case its [context.Cause] matches [ErrLost].
//
// The error matches [ErrNotAcquired] exactly when f didn't run, and then also matches
// the reason: ctx.Err(), ErrLost, [ErrUnreachable], or a refusal from etcd. If the hold
// was lost before f returned, Do returns ErrLost, whatever f did. Otherwise it returns
// f's error. If etcd is silent, Do may outlast ctx by up to a second.
//
// Among the callers of one Locks, the end of a section happens before the start
// of the key's next one, even if the hold was lost.
func (l *Locks) Do(ctx context.Context, key string, f func(ctx context.Context, h *Hold) error) error {
	return l.do(ctx, []demand{{key: key}}, blocking, f)
}

// TryDo is [Locks.Do], but returns [ErrBusy] rather than wait for another
// caller. It does wait for etcd's answer.
func (l *Locks) TryDo(ctx context.Context, key string, f func(ctx context.Context, h *Hold) error) error {
	return l.do(ctx, []demand{{key: key}}, trying, f)
}

// DoAll is [Locks.Do] for a set of keys. Every process takes them in the same
// order, so calls that hold nothing else never deadlock on each other.
// Duplicates are fine, keys is left as it was, and a call that fails holds
// nothing new.
//
// The Hold's token is good for each of the keys. To wait on one of them,
// re-enter it with Do and use that section's Hold.
func (l *Locks) DoAll(ctx context.Context, keys []string, f func(ctx context.Context, h *Hold) error) error {
	return l.DoSet(ctx, keys, nil, f)
}

// RDo is [Locks.Do] with a shared hold: readers run side by side, in any process,
// and exclude writers. A reader waits for the writers that queued before it, so
// neither side starves.
//
// A context that holds key, either way, re-enters it even with a writer queued. If it
// holds key for writing, the call takes its turn and stays a writer's. If it holds key
// only for reading, the call runs beside any others, and a call that asks to write key
// returns [synchronized.ErrUpgrade] at once. A reader can't wait or notify. See
// [Hold.Token] for what its token means.
func (l *Locks) RDo(ctx context.Context, key string, f func(ctx context.Context, h *Hold) error) error {
	return l.do(ctx, []demand{{key: key, reading: true}}, blocking, f)
}

// DoSet is [Locks.DoAll] with some keys held for writing, and some for reading as
// by [Locks.RDo]. It takes them all in one order. A key in both lists is written.
func (l *Locks) DoSet(ctx context.Context, write, read []string, f func(ctx context.Context, h *Hold) error) error {
	demands := make([]demand, 0, len(write)+len(read))
	for i, key := range slices.Concat(write, read) {
		demands = append(demands, demand{key: key, reading: i >= len(write)})
	}
	slices.SortStableFunc(demands, func(a, b demand) int { return cmp.Compare(a.key, b.key) })
	return l.do(ctx, slices.CompactFunc(demands, func(a, b demand) bool { return a.key == b.key }), blocking, f)
}

// A mode says what a call does about a key that is taken.
type mode int

const (
	blocking mode = iota
	trying
)

// maxLeases is how many leases a call goes through before it reports the loss.
const maxLeases = 3

func (l *Locks) do(ctx context.Context, demands []demand, mode mode, f func(context.Context, *Hold) error) error {
	if f == nil {
		return notAcquired(errors.New("cluster: nil function"))
	}
	s, err := l.start(ctx, demands, mode)
	if err != nil {
		return notAcquired(err)
	}
	return ran(s.run(f))
}

// start checks a call's arguments, and returns a section that has its demands.
func (l *Locks) start(ctx context.Context, demands []demand, mode mode) (*section, error) {
	if ctx == nil {
		return nil, errNilContext
	}
	for _, c := range demands {
		if err := checkKey(c.key); err != nil {
			return nil, err
		}
	}
	for n := 1; ; n++ {
		s, err := l.begin(ctx, demands, mode)
		if _, early := errors.AsType[earlyLoss](err); !early || n == maxLeases {
			return s, err
		}
	}
}

func (l *Locks) isClosed() bool { return l.closed.Load() || l.client.Ctx().Err() != nil }

// join returns the lease, which it starts if there is none. It may not have been
// granted yet. The caller must leave it.
func (l *Locks) join() (*lease, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isClosed() {
		return nil, errClosed
	}
	if l.current != nil {
		if l.current.join() {
			return l.current, nil
		}
	}
	l.current = newLease(l.config, l.current)
	l.leases.Go(l.current.run)
	return l.current, nil
}

// Close fails the calls that wait, cancels the sections that run, and refuses
// new calls. When the sections have returned it revokes the lease, which frees
// their keys. It waits for them no longer than the lease has left to live.
//
// An error means that the lease was left to expire. Close doesn't close the etcd
// client, and must be called while that is still open. A second call does no harm.
func (l *Locks) Close() error {
	l.mu.Lock()
	last := l.current
	l.current = nil
	l.closed.Store(true)
	l.mu.Unlock()
	if last == nil {
		l.leases.Wait()
		return nil
	}
	last.end(errShutDown)
	l.leases.Wait()
	return last.revokeErr
}
