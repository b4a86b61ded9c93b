// Package swapped imports nothing of the library but its package sync.
package swapped

import "github.com/go-synchronized/synchronized/sync"

func Mutex(m *sync.Mutex) {
	m.Lock()
	m.Unlock()
}

func RWMutex(m *sync.RWMutex) {
	m.Lock()
	m.Unlock()
	m.RLock()
	m.RUnlock()
}
