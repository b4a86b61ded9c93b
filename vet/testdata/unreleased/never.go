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

// A Stamp's faults are each in a place where the lock might have been handed over, and isn't.
type Stamp struct {
	mu    sync.Mutex
	ready *sync.Cond
	uses  int
}

func (s *Stamp) Handler(register func(func())) {
	register(func() {
		s.mu.Lock() // want `s.mu is locked and never released`
		s.uses++
	})
}

func (s *Stamp) Press(inked bool) {
	if inked {
		s.mu.Lock() // want `s.mu is locked and never released`
		s.uses++
	}
}

func (s *Stamp) Renew(ink func() int) {
	s.mu.Lock()
	s.uses = 0
	s.mu.Unlock()
	n := ink()
	s.mu.Lock() // want `s.mu is locked and never released`
	s.uses = n
}

func (s *Stamp) Await() {
	s.ready.L.Lock() // want `s.ready.L is locked and never released`
	for s.uses == 0 {
		s.ready.Wait()
	}
}

// The section in Clean is over before this one begins.
func (s *Stamp) wipe() {
	s.mu.Lock() // want `s.mu is locked and never released`
	s.uses = 0
}

func (s *Stamp) Clean(done chan<- bool) {
	s.mu.Lock()
	s.uses++
	s.mu.Unlock()
	s.wipe()
	done <- true
}

func tally(mu *sync.Mutex, n *int) {
	mu.Lock() // want `mu is locked and never released`
	*n++
}

func Tally(mu *sync.Mutex, n *int) { go tally(mu, n) }

// A Latchkey's holds are all handed over, each on a lock of its own.
type Latchkey struct {
	turn, ring, loan sync.Mutex

	turns int
}

func (k *Latchkey) regain() {
	k.turn.Lock()
	k.turns++
}

func (k *Latchkey) Turn(work func()) {
	k.turn.Lock()
	defer k.turn.Unlock()
	k.turn.Unlock()
	work()
	k.regain()
}

func gather(keys []*Latchkey) {
	for _, k := range keys {
		k.ring.Lock()
	}
}

func Borrow(find func(func(*Latchkey) *Latchkey) *Latchkey) *Latchkey {
	return find(func(k *Latchkey) *Latchkey {
		k.loan.Lock()
		return k
	})
}
