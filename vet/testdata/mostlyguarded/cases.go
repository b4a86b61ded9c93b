package mostlyguarded

import "sync"

type Book struct {
	other, mu sync.Mutex
	pages     map[string]int
	title     string // never written
	reads     int    // as often without the lock as with it
	note      int    // protected by mu
	size      int    // guarded by mu
}

func NewBook() *Book {
	b := &Book{}
	b.pages = map[string]int{}
	return b
}

func (b *Book) Add(k string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.add(k)
	b.note = 1
	b.reads, b.size = b.pages[b.title]+b.pages[b.title+b.title], 1
}

func (b *Book) add(k string) { b.pages[k]++ }

func (b *Book) Len() int { return len(b.pages) } // want `b.pages is read without b.mu, which 3 of its 4 uses hold`

func (b *Book) Note() int { return b.note } // The guarded check reports this.

func (b *Book) Others() (string, int, int) { return b.title, b.reads, b.size }
