package store

import "sync"

// A Box lets importers hold its lock.
type Box struct{ mu sync.Mutex }

func (b *Box) Lock()   { b.mu.Lock() }
func (b *Box) Unlock() { b.mu.Unlock() }
func (b *Box) Shake()  { b.mu.Lock(); b.mu.Unlock() }
