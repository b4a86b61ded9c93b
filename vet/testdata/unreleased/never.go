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

type Page struct {
	mu   sync.Mutex
	torn bool
}

func (p *Page) Tear() { p.mu.Lock(); p.torn = true; p.mu.Unlock() }

func Sweep(pages map[int]*Page) {
	println("sweeping")
	for n, page := range pages {
		if page.mu.TryLock() && page.torn { // want `page.mu is locked and never released`
			delete(pages, n)
		}
	}
}

// A Fuse's lock only says whether it has blown.
type Fuse struct{ blown sync.Mutex }

func (f *Fuse) Blow(bang func()) {
	if !f.blown.TryLock() {
		return
	}
	bang()
}

// find hands over the page that it finds, locked.
func find(pages map[int]*Page, n int) *Page {
	page := pages[n]
	page.mu.Lock()
	return page
}

func IsTorn(pages map[int]*Page, n int) bool {
	page := pages[n]
	page.mu.Lock() // want `page.mu is locked and never released`
	return page.torn
}
