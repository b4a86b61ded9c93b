// Package store is for the relock cases to import.
package store

import "sync"

type Store struct {
	Mu    sync.Mutex
	inner sync.RWMutex
	keys  []string
}

func (s *Store) Len() int { return s.count() }

func (s *Store) count() int {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return len(s.keys)
}

func (s *Store) Each(f func(string)) {
	s.inner.RLock()
	defer s.inner.RUnlock()
	for _, k := range s.keys {
		f(k)
	}
}

func (s *Store) Add(k string) {
	s.inner.Lock()
	defer s.inner.Unlock()
	s.keys = append(s.keys, k)
}
