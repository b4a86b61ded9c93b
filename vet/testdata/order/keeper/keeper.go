// Package keeper is for the order cases to import. It calls back under its lock, on a goroutine of its own.
package keeper

import "sync"

type Listener interface{ Changed() }

type Watcher interface {
	Register(Listener)
	Value() int
}

type watcher struct {
	mu        sync.Mutex
	listeners []Listener
}

func New(ticks chan int) Watcher {
	w := new(watcher)
	go func() {
		for range ticks {
			w.notify()
		}
	}()
	return w
}

func (w *watcher) Register(l Listener) { w.listeners = append(w.listeners, l) }
func (w *watcher) Value() int          { w.mu.Lock(); defer w.mu.Unlock(); return 0 }

func (w *watcher) notify() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, l := range w.listeners {
		l.Changed()
	}
}

type Ticker struct {
	mu    sync.Mutex
	hooks []func()
}

func (t *Ticker) OnTick(hook func()) { t.hooks = append(t.hooks, hook) }
func (t *Ticker) Reset()             { t.mu.Lock(); t.mu.Unlock() }

func (t *Ticker) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, hook := range t.hooks {
		hook()
	}
}

// A Bell rings its hook under its lock.
type Bell struct {
	mu   sync.Mutex
	hook func()
}

func (b *Bell) OnRing(hook func()) { b.hook = hook }
func (b *Bell) Mute()              { b.mu.Lock(); b.mu.Unlock() }
func (b *Bell) Ring()              { b.mu.Lock(); b.hook(); b.mu.Unlock() }
