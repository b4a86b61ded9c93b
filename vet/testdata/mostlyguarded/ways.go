package mostlyguarded

import "sync"

// A Kiosk's Open locks, so it expects other calls meanwhile.
type Kiosk struct {
	mu   sync.Mutex
	lit  bool
	sold int
}

func (k *Kiosk) Open() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lit = true
}

func (k *Kiosk) Sell() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.lit {
		k.sold++
	}
}

func (k *Kiosk) Lit() bool { return k.lit } // want `k.lit is read without k.mu`

// A Cistern's Fill is not the only writer, so it can't read bare what it writes.
type Cistern struct {
	mu    sync.Mutex
	Level int
}

func (c *Cistern) Fill(n int) {
	if c.Level > 100 { // want `c.Level is read without c.mu`
		return
	}
	c.mu.Lock()
	c.Level += n
	c.mu.Unlock()
}

func (c *Cistern) drain() {
	c.mu.Lock()
	c.Level--
	c.mu.Unlock()
}

func (c *Cistern) Draw() { c.drain() }

// A Rota is copied for each call, but the copies share its map.
type Rota struct {
	mu     *sync.RWMutex
	shifts map[string]int
}

func (r Rota) Assign(name string) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	r.shifts[name]++ // want `r.shifts is written with only a read hold on r.mu`
}

func (r Rota) Dismiss(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.shifts, name)
}

// A Weir's goroutine is the only writer, but not the only one with a read hold.
type Weir struct {
	mu    sync.RWMutex
	flows map[int]int
}

func NewWeir(ticks chan int) *Weir {
	w := &Weir{flows: map[int]int{}}
	go w.measure(ticks)
	return w
}

func (w *Weir) measure(ticks chan int) {
	for t := range ticks {
		w.mu.RLock()
		w.flows[t]++ // want `w.flows is written with only a read hold on w.mu`
		w.mu.RUnlock()
	}
}

func (w *Weir) Flow(t int) int {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.flows[t]
}

// A Ferry's count is called bare in set-up first, which doesn't excuse its other caller.
type Ferry struct {
	mu   sync.Mutex
	cars map[string]bool
}

func (f *Ferry) Start() { println(f.count()) }

func (f *Ferry) Full() bool { return f.count() > 9 }

func (f *Ferry) count() int { return len(f.cars) } // want `f.cars is read without f.mu`

func (f *Ferry) Board(car string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cars[car] = true
}

func (f *Ferry) Leave(car string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.cars, car)
}

// A Quay's load takes the lock, so its caller can't have been lent that by the goroutine that it waited for.
type Quay struct {
	mu     sync.Mutex
	crates map[int]bool
}

func (q *Quay) Await(ship chan int) { n := <-ship; q.load(n) }

func (q *Quay) load(n int) {
	q.mu.Lock()
	println(q.crates[n])
	q.mu.Unlock()
	println(len(q.crates)) // want `q.crates is read without q.mu`
}

func (q *Quay) Stack(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.crates[n] = true
}

// A Belfry gives its lock to a Cond, which leaves it as it was.
type Belfry struct {
	mu     sync.Mutex
	rung   sync.Cond
	silent bool
}

func (b *Belfry) Ring() {
	b.rung.L = &b.mu
	b.mu.Lock()
	println(b.silent)
	b.mu.Unlock()
	println(b.silent) // want `b.silent is read without b.mu`
}

func (b *Belfry) Hush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.silent = true
}
