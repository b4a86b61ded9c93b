package unreleased

import "sync"

type Cubby struct {
	mu    sync.Mutex
	empty bool
}

func Inspect(cubbies []*Cubby) {
	for _, l := range cubbies {
		l.mu.Lock()
		if l.empty {
			continue // want `continues with l.mu still held`
		}
		l.mu.Unlock()
	}
}

type Berth struct {
	mu    sync.Mutex
	empty bool
}

// Reserve keeps the empty ones until it has them all.
func Reserve(berths []*Berth) {
	var kept []*Berth
	for _, l := range berths {
		l.mu.Lock()
		if !l.empty {
			l.mu.Unlock()
			continue
		}
		kept = append(kept, l)
	}
	for _, l := range kept {
		l.mu.Unlock()
	}
}

// One function's second unlock doesn't make a hand-over of another's leak.
type Kiosk struct {
	mu   sync.RWMutex
	sold int
}

func (k *Kiosk) Twice() {
	k.mu.RLock()
	k.mu.RUnlock()
	k.mu.RUnlock()
}

func (k *Kiosk) Sell(n int) {
	k.mu.Lock()
	if n == 0 {
		return // want `returns with k.mu still held`
	}
	k.mu.Unlock()
}

func (k *Kiosk) SellLater() {
	go func() {
		k.mu.Lock() // want `k.mu is locked and never released`
		k.sold++
	}()
}

// A turn that keeps a lock which the loop only tries makes every later turn fail.
func (c *Cubby) Fill(parcels chan int) {
	for parcel := range parcels {
		if !c.mu.TryLock() {
			continue
		}
		if parcel == 0 {
			continue // want `continues with c.mu still held`
		}
		c.empty = false
		c.mu.Unlock()
	}
}

// A Pantry's loop tries the lock in one case, and takes it in another.
type Pantry struct {
	mu   sync.Mutex
	jars int
}

func (p *Pantry) Stock(jars, counts chan int) {
	for {
		select {
		case <-counts:
			p.mu.Lock()
			println(p.jars)
			p.mu.Unlock()
		case jar := <-jars:
			if !p.mu.TryLock() {
				continue
			}
			if jar == 0 {
				continue // want `continues with p.mu still held`
			}
			p.jars++
			p.mu.Unlock()
		}
	}
}

// A Belfry's goroutine leaves one release to a literal of its own, which is no hand-over for other functions.
type Belfry struct {
	mu    sync.Mutex
	peals int
}

func (b *Belfry) Ring() {
	go func() {
		b.mu.Lock()
		go func() { b.peals++; b.mu.Unlock() }()
	}()
}

func (b *Belfry) Muffle() {
	b.mu.Lock()
	if b.peals == 0 {
		return // want `returns with b.mu still held`
	}
	b.mu.Unlock()
}
