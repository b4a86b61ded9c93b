package relock

import (
	"iter"
	"slices"
	"sync"

	"github.com/go-synchronized/synchronized/vet/testdata/relock/store"
)

// A Pantry's iterators hold its lock while they yield.
type Pantry struct {
	mu   sync.RWMutex
	jars []int
}

func (p *Pantry) Add(jar int) { p.mu.Lock(); p.jars = append(p.jars, jar); p.mu.Unlock() }

func (p *Pantry) Jars(yield func(int) bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, jar := range p.jars {
		if !yield(jar) {
			return
		}
	}
}

func (p *Pantry) Above(least int) iter.Seq[int] {
	return func(yield func(int) bool) {
		p.mu.RLock()
		defer p.mu.RUnlock()
		for _, jar := range p.jars {
			if jar > least && !yield(jar) {
				return
			}
		}
	}
}

func (p *Pantry) Copies() iter.Seq[int] {
	return func(yield func(int) bool) {
		p.mu.RLock()
		jars := slices.Clone(p.jars)
		p.mu.RUnlock()
		for _, jar := range jars {
			if !yield(jar) {
				return
			}
		}
	}
}

func (p *Pantry) Double(other *Pantry) {
	for jar := range p.Jars {
		p.Add(jar) // want `the lock of p.Jars is locked for writing while it is held for reading, by Add`
	}
	for jar := range p.Above(1) {
		other.Add(jar)
		go p.Add(jar)
		defer p.Add(jar)
		p.Add(jar) // want `the lock of p.Above\(1\) is locked for writing`
	}
	for jar := range p.Copies() {
		p.Add(jar)
	}
}

func (p *Pantry) Count() (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for range p.Above(0) { // want `p.mu is locked again while it is held`
		n++
	}
	return n
}

func Prune(s *store.Tags) {
	for tag := range s.All() {
		s.Drop(tag) // want `the lock of s.All\(\) is locked again while it is held, by Drop`
	}
}

// A Retry wraps its function before it calls it.
func (p *Pantry) restock() error { p.Add(0); return nil }

func (p *Pantry) Restock() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return store.Retry(p.restock, nil) // want `p.mu is locked again while it is held, by Retry's call of restock`
}

func (p *Pantry) RestockLater() {
	p.mu.Lock()
	defer p.mu.Unlock()
	store.RetryLater(p.restock)
}

// Only the error is yielded under the lock.
func (p *Pantry) Checked(yield func(int, bool) bool) {
	p.mu.RLock()
	if p.jars == nil {
		yield(0, false)
		p.mu.RUnlock()
		return
	}
	jar := p.jars[0]
	p.mu.RUnlock()
	yield(jar, true)
}

func (p *Pantry) Maybe(lock bool) iter.Seq[int] {
	if !lock {
		return slices.Values(p.jars)
	}
	return func(yield func(int) bool) { p.mu.RLock(); yield(0); p.mu.RUnlock() }
}

func (p *Pantry) Tidy(next *Pantry) {
	for jar, ok := range p.Checked {
		if ok {
			p.Add(jar)
		}
	}
	for jar := range p.Maybe(false) {
		p.Add(jar)
	}
	for jar := range p.Jars {
		p.mu.RUnlock()
		p.Add(jar)
		p.mu.RLock()
	}
	for jar := range next.Jars {
		next = new(Pantry)
		next.Add(jar)
	}
}
