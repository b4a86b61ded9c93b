package mostlyguarded

import "sync"

// A Bookmark moves itself under its Anthology's read lock, which is there for the poems.
type Anthology struct {
	mu    sync.RWMutex
	poems []string
}

type Bookmark struct {
	book *Anthology
	page int
}

func (a *Anthology) Add(poem string) { a.mu.Lock(); a.poems = append(a.poems, poem); a.mu.Unlock() }

func (b *Bookmark) Next() {
	b.book.mu.RLock()
	b.page = min(b.page+1, len(b.book.poems))
	b.book.mu.RUnlock()
}
func (b *Bookmark) Back()       { b.book.mu.RLock(); b.page--; b.book.mu.RUnlock() }
func (b *Bookmark) Last()       { b.book.mu.RLock(); b.page = len(b.book.poems); b.book.mu.RUnlock() }
func (b *Bookmark) Valid() bool { return b.page > 0 }
