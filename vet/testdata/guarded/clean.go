package guarded

import (
	"container/heap"
	"context"
	"iter"
	"sort"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/queued"
	"github.com/go-synchronized/synchronized/vet/testdata/guarded/store"
)

type Queue struct {
	mu    synchronized.Mutex
	cond  *sync.Cond
	n     int   // guarded by mu
	items []int // guarded by mu

	free   int          // not guarded by mu
	mostly int          // writes are guarded by mu
	racy   int32        // guarded by mu. It may be read without it.
	word   atomic.Int32 // guarded by mu
	vague  int          // guarded by this mutex
	prose  int          // guarded by the caller
	either int          // (also guarded by mu)
	both   int          // guarded by mu and the parent's lock
}

func (q *Queue) Unclaimed() int {
	return q.free + q.mostly + int(q.racy+q.word.Load()) + q.prose + q.vague + q.either + q.both + int(unsafe.Sizeof(q.n))
}

func (q *Queue) Address() *int { return &q.n }

func (q *Queue) Ways(ctx context.Context) error {
	q.mu.Do(func() { q.n++ })
	q.mu.Do(q.step)
	go q.mu.Do(func() { q.n++ })
	if q.mu.TryLock() && ctx != nil {
		q.n++
		q.mu.Unlock()
	}
	err := q.mu.LockContext(ctx)
	if err != nil {
		return err
	}
	q.n++
	q.mu.Unlock()
	return q.mu.DoContext(ctx, func() error { q.n++; return nil })
}

func (q *Queue) Deferred() {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer func() { q.n-- }()
	defer q.step()
	add := func() { q.n++ }
	add()
	sort.Slice(q.items, func(i, j int) bool { return q.items[i] < q.items[j] })
	q.even(4)
	heap.Init(q)
}

func (q *Queue) DeferredClosure() {
	q.mu.Lock()
	defer func() {
		q.n--
		q.mu.Unlock()
	}()
	q.n++
}

func (q *Queue) step()      { q.n++ }
func (q *Queue) even(n int) { q.n++; q.odd(n - 1) }
func (q *Queue) odd(n int)  { q.n++; q.even(n - 1) }

func (q *Queue) Len() int           { return len(q.items) }
func (q *Queue) Less(i, j int) bool { return q.items[i] < q.items[j] }
func (q *Queue) Swap(i, j int)      { q.items[i], q.items[j] = q.items[j], q.items[i] }
func (q *Queue) Push(x any)         { q.items = append(q.items, x.(int)) }
func (q *Queue) Pop() any           { return q.items[0] }

func (q *Queue) SizeLocked() int { return q.n }

// Size must be called with q.mu held.
func (q *Queue) Size() int { return q.n }

// +checklocks:q.mu
func (q *Queue) Count() int { return q.n }

func (q *Queue) Asserted() int {
	q.mu.AssertHeld()
	return q.n
}

func (q *Queue) Sleep() {
	q.n++
	q.mu.Unlock()
	q.mu.Lock()
	q.n++
}

func (q *Queue) HandOver() {
	q.mu.Lock()
	go func() {
		q.n++
		q.mu.Unlock()
	}()
}

func (q *Queue) begin()        { q.mu.Lock() }
func (q *Queue) end()          { q.mu.Unlock() }
func (q *Queue) with(f func()) { q.mu.Do(f) }

func (q *Queue) scoped() func() {
	q.mu.Lock()
	return q.mu.Unlock
}

func (q *Queue) Wrapped() {
	q.begin()
	q.n++
	q.end()
	q.with(func() { q.n++ })
}

func (q *Queue) Scoped() {
	defer q.scoped()()
	q.n++
}

func (q *Queue) ByCond() {
	q.cond.L.Lock()
	defer q.cond.L.Unlock()
	q.n++
}

func (q *Queue) ByAlias() {
	mu := &q.mu
	mu.Lock()
	defer mu.Unlock()
	same := q
	same.n++
}

func (q *Queue) Conditional(lock bool) {
	if lock {
		q.mu.Lock()
		defer q.mu.Unlock()
	}
	q.n++
}

func (q *Queue) all() iter.Seq[int] {
	return func(yield func(int) bool) { q.mu.Do(func() { yield(q.n) }) }
}

func (q *Queue) Iterates() {
	for range q.all() {
		q.n++
	}
}

func Ordered(a, b *Queue, swap bool) {
	first, second := a, b
	if swap {
		first, second = b, a
	}
	first.mu.Lock()
	defer first.mu.Unlock()
	second.mu.Lock()
	defer second.mu.Unlock()
	a.n, b.n = b.n, a.n
}

func Every(queues []*Queue) {
	for _, q := range queues {
		q.mu.Lock()
	}
	for _, q := range queues {
		q.n++
	}
}

func build() *Queue {
	q := new(Queue)
	q.n = 1
	q.step()
	return q
}

func Option(n int) func(*Queue) { return func(q *Queue) { q.n = n } }

func Constructed(queues map[int]*Queue, holder *struct{ q *Queue }) {
	built := build()
	built.n++
	var zero Queue
	zero.n++
	q := queues[0]
	if q == nil {
		q = &Queue{n: 1}
		q.n++
	}
	holder.q = &Queue{}
	holder.q.n++
}

func Joined() int {
	q := &Queue{}
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { q.mu.Do(q.step) })
	}
	wg.Wait()
	return q.n
}

func (c *Cache) Upgrade(key string) int {
	c.RLock()
	v, ok := c.m[key]
	c.RUnlock()
	if !ok {
		c.Lock()
		defer c.Unlock()
		c.m[key] = v
	}
	return v
}

func Monitors(ctx context.Context, a, b *Account, p *Plain, rest []any) {
	a.Do(func() { _ = a.Await(ctx, func() bool { return a.balance > 0 }) })
	_ = synchronized.DoAll(ctx, []any{a, b}, func() error { a.balance, b.balance = 0, 0; return nil })
	_ = synchronized.DoAll(ctx, rest, func() error { a.balance++; return nil })
	synchronized.Enter(p)
	defer synchronized.Exit(p)
	p.n++
}

func (e *Entry[T]) Held(c *Counter) T {
	c.mu.Do(func() { e.weight, e.rank = 0, 0 })
	registryMu.Lock()
	defer registryMu.Unlock()
	return e.value
}

type Spinning struct {
	lock queued.SpinLock
	n    int // guarded by lock
}

func (s *Spinning) Add() {
	s.lock.Lock()
	s.n++
	s.lock.Unlock()
}

func ImportedHeld(s *store.Store) int {
	s.Mu.RLock()
	n := s.Items["a"] + s.Hits
	s.Mu.RUnlock()
	s.LockAll()
	defer s.UnlockAll()
	return n + s.Items["b"]
}

type event struct{ c chan struct{} }

func (e *event) Done() <-chan struct{} { return e.c }

type Worker struct {
	sync.Mutex
	closed *event // guarded by Mutex
	n      int    // guarded by Mutex
}

func take(l sync.Locker) { l.Lock() }

func (w *Worker) Run() {
	<-w.closed.Done()
	take(w)
	w.n++
	w.Unlock()
}

// Tally is marked up for the checklocks tool.
type Tally struct {
	mu sync.Mutex
	n  int // +checklocks:mu
}

// +checklocksignore
func (t *Tally) Final() int { return t.n }

func (t *Tally) Report() int { return t.Final() }

func (t *Tally) First() int {
	return t.n // +checklocksignore
}

// A Stamp is made before it is shared.
type Stamp struct {
	mu sync.Mutex
	n  int
}

func (s *Stamp) addLocked() { s.n++ }
func (s *Stamp) Add()       { s.mu.Lock(); s.addLocked(); s.mu.Unlock() }

func (s *Stamp) Prime() {
	s.addLocked() // +checklocksignore
}
