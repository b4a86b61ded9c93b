// Package latch has a lock that can run a function.
package latch

import "sync"

type Mutex struct{ sync.Mutex }

func (m *Mutex) WithLock(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
}
