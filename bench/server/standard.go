//go:build !ours

package main

import "sync"

type (
	mutex   = sync.Mutex
	rwMutex = sync.RWMutex
)

// keyed is what services write for themselves: a mutex for each key, never freed.
type keyed struct{ mutexes sync.Map }

func (k *keyed) Do(key string, f func()) {
	m, ok := k.mutexes.Load(key)
	if !ok {
		m, _ = k.mutexes.LoadOrStore(key, new(mutex))
	}
	m.(*mutex).Lock()
	defer m.(*mutex).Unlock()
	f()
}

func fences() uint64 { return 0 }
