// Package keeper stores callbacks, and calls them later.
package keeper

import "sync"

type Options struct{ OnDrop func() }

type Shelf struct {
	mu   sync.Mutex
	drop func()
}

func New(o Options) *Shelf { return &Shelf{drop: o.OnDrop} }

func (s *Shelf) Len() int { s.mu.Lock(); defer s.mu.Unlock(); return 0 }

func (s *Shelf) Drop() { s.mu.Lock(); defer s.mu.Unlock(); s.drop() }

type Watcher interface{ Changed() }

type Value struct{ watchers []Watcher }

func (v *Value) Watch(w Watcher) { v.watchers = append(v.watchers, w) }

func (v *Value) Set() {
	for _, w := range v.watchers {
		w.Changed()
	}
}

// A Seat passes calls on to a Hall, which has the watchers of all seats.
type Seat struct{ hall *Hall }

type Hall struct{ watchers map[int]Watcher }

func (s *Seat) Take(n int, w Watcher) { s.hall.watchers[n] = w }
func (s *Seat) Nudge(n int)           { s.hall.watchers[n].Changed() }
