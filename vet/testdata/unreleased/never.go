package unreleased

import "sync"

type Diary struct {
	mu    sync.Mutex
	pages []string
}

func (d *Diary) Write(page string) {
	d.mu.Lock() // want `d.mu is locked and never released; defer Unlock`
	d.pages = append(d.pages, page)
}

// open's caller releases the lock.
func (d *Diary) open() int {
	d.mu.Lock()
	return len(d.pages)
}

func (d *Diary) Pages() int {
	n := d.open()
	d.mu.Unlock()
	return n
}

var (
	indexMu sync.RWMutex
	index   []string
)

func Entries() int {
	indexMu.RLock() // want `indexMu is locked and never released; defer RUnlock`
	return len(index)
}

// A Tail's lock is a latch, which its goroutine opens.
type Tail struct{ ended sync.Mutex }

func (t *Tail) Follow(read func()) {
	t.ended.Lock()
	go func() {
		read()
		t.ended.Unlock()
	}()
}

func (t *Tail) Finish(stop func()) {
	stop()
	t.ended.Lock()
}
