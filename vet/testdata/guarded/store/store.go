// Package store has guarded fields for another package to use.
package store

import "sync"

type Store struct {
	Mu    sync.RWMutex
	Items map[string]int // guarded by Mu

	mu   sync.Mutex
	Hits int // guarded by mu
}

func (s *Store) LockAll()   { s.Mu.Lock() }
func (s *Store) UnlockAll() { s.Mu.Unlock() }
