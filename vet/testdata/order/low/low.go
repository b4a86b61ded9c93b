// Package low is for the order cases to import.
package low

import "sync"

var Index, Data sync.Mutex

func Write() {
	Index.Lock()
	defer Index.Unlock()
	Data.Lock()
	Data.Unlock()
}

type Bus struct{ mu sync.Mutex }

func (b *Bus) Post() { b.mu.Lock(); b.mu.Unlock() }

func (b *Bus) Drain(f func()) { b.mu.Lock(); defer b.mu.Unlock(); f() }
