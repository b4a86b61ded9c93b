package lostsignal

import (
	"container/list"
	"sync"
)

// Neither Skip nor Drop gives Inbox's waiters anything new to read.
type Inbox struct {
	mu         sync.Mutex
	more       sync.Cond
	next       *list.Element
	read, size int
}

func (b *Inbox) AwaitNext() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.next == nil {
		b.more.Wait()
	}
}

func (b *Inbox) AwaitUnread() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.read >= b.size {
		b.more.Wait()
	}
}

func (b *Inbox) Skip() { b.mu.Lock(); b.next = b.next.Next(); b.mu.Unlock() }
func (b *Inbox) Drop() { b.mu.Lock(); b.size--; b.read--; b.mu.Unlock() }
