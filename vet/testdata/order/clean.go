package order

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized"
)

type Gated struct{ gate, a, b sync.Mutex }

func (g *Gated) AB() {
	g.gate.Lock()
	defer g.gate.Unlock()
	g.a.Lock()
	g.b.Lock()
	g.b.Unlock()
	g.a.Unlock()
}

func (g *Gated) ba() { g.b.Lock(); g.a.Lock(); g.a.Unlock(); g.b.Unlock() }

func (g *Gated) BA() { g.gate.Lock(); defer g.gate.Unlock(); g.ba() }

type Fresh struct{ a, b sync.Mutex }

func (f *Fresh) AB() { f.a.Lock(); f.b.Lock(); f.b.Unlock(); f.a.Unlock() }

func (f *Fresh) fill() { f.b.Lock(); f.a.Lock(); f.a.Unlock(); f.b.Unlock() }

func NewFresh() *Fresh {
	f := &Fresh{}
	f.b.Lock()
	f.a.Lock()
	f.a.Unlock()
	f.b.Unlock()
	f.fill()
	return f
}

func (f *Fresh) Tries() {
	f.b.Lock()
	defer f.b.Unlock()
	if f.a.TryLock() {
		f.a.Unlock()
	}
	go f.AB()
}

func (f *Fresh) reorder() { f.b.Unlock(); f.a.Lock(); f.b.Lock(); f.a.Unlock() }

func (f *Fresh) StepsBack() { f.b.Lock(); f.reorder(); f.b.Unlock() }

func (f *Fresh) Ignored() {
	f.b.Lock()
	f.a.Lock() //synchronized:ignore only before the workers start
	f.a.Unlock()
	f.b.Unlock()
}

func InTurn() {
	a, b := new(Account), new(Account)
	transfer(a, b)
	transfer(b, a)
}

var m, n synchronized.Monitor

func again() { n.Do(func() { m.Do(func() {}) }) }

func Reenters() { m.Do(again) }

var p, q synchronized.Monitor

func Sorted(ctx context.Context) {
	synchronized.DoAll(ctx, []any{&p, &q}, func() error { return nil })
	synchronized.DoAll(ctx, []any{&q, &p}, func() error { return nil })
}

// Each use of a wrapper is a lock of its own.
type Mutex struct{ sync.Mutex }

type Wrapped struct {
	outer, inner Mutex
	middle       sync.Mutex
}

func (w *Wrapped) Down() {
	w.outer.Lock()
	w.middle.Lock()
	w.outer.Unlock()
	w.inner.Lock()
	w.inner.Unlock()
	w.middle.Unlock()
}

// Outside a generic type, its lock is known by the field that has the value.
type List[T any] struct{ mu sync.Mutex }

func (l *List[T]) Each(f func()) { l.mu.Lock(); defer l.mu.Unlock(); f() }

type Lists struct {
	names List[string]
	mu    sync.Mutex
	sizes List[int]
}

func (l *Lists) Down() {
	l.names.Each(func() { l.mu.Lock(); l.mu.Unlock() })
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sizes.Each(func() {})
}

// Router's two queues are of one type, but each was made for its own field.
type Router struct {
	mu               sync.Mutex
	pending, retries *backlog
}

type backlog struct{ mu sync.Mutex }

func (b *backlog) drain(f func()) { b.mu.Lock(); defer b.mu.Unlock(); f() }

func NewRouter() *Router { return &Router{pending: &backlog{}} }

func (r *Router) Flush() {
	r.pending.drain(func() { r.mu.Lock(); r.mu.Unlock() })
}

func (r *Router) Retry() {
	r.mu.Lock()
	defer r.mu.Unlock()
	fresh := &backlog{}
	r.retries.drain(func() {})
	r.retries = fresh
}

// Rare's cycle needs four conditions to hold at once.
type Rare struct{ a, b sync.Mutex }

func (r *Rare) lockA() { r.a.Lock(); r.a.Unlock() }
func (r *Rare) lockB() { r.b.Lock(); r.b.Unlock() }

func (r *Rare) maybeB(n int) {
	if n > 1 {
		r.lockB()
	}
}

func (r *Rare) maybeA(n int) {
	if n < 0 {
		r.lockA()
	}
}

func (r *Rare) AB(n int) {
	r.a.Lock()
	defer r.a.Unlock()
	if n < 1 {
		r.maybeB(n)
	}
}

func (r *Rare) BA(n int) {
	r.b.Lock()
	defer r.b.Unlock()
	if n > 0 {
		r.maybeA(n)
	}
}
