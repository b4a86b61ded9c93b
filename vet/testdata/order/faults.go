package order

import (
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/vet/testdata/order/low"
)

type Pair struct{ a, b sync.Mutex }

func (p *Pair) AB() { p.a.Lock(); p.b.Lock(); p.b.Unlock(); p.a.Unlock() }

func (p *Pair) BA() { p.b.Lock(); p.a.Lock(); p.a.Unlock(); p.b.Unlock() } // want `Pair.a is locked under Pair.b, but other code locks Pair.b under Pair.a`

// The finding is at the rarer order, wherever that is.
type (
	Dir struct {
		mu    sync.RWMutex
		files []*File
	}
	File struct {
		mu  sync.Mutex
		dir *Dir
	}
)

func (d *Dir) path() { d.mu.RLock(); d.mu.RUnlock() }

func (f *File) touch() { f.mu.Lock(); f.mu.Unlock() }

func (f *File) Sync(now bool) {
	if now {
		f.mu.Lock()
		defer f.mu.Unlock()
	}
	f.dir.path() // want `Dir.mu is locked under File.mu, by path -> d.mu.RLock, but other code locks File.mu under Dir.mu`
}

func (d *Dir) Touch() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files[0].touch()
	d.files[1].touch()
}

var x, y, z synchronized.Monitor

func XY() { x.Do(func() { y.Do(func() {}) }) }
func YZ() { y.Do(func() { z.Do(func() {}) }) }
func ZX() { z.Do(func() { x.Do(func() {}) }) } // want `x is locked under z, .*but other code locks y under x, and z under y`

func OtherPackage() {
	low.Data.Lock()
	defer low.Data.Unlock()
	low.Index.Lock() // want `Index is locked under Data, but other code locks Data under Index`
	low.Index.Unlock()
}

type Client struct {
	mu  sync.Mutex
	bus *low.Bus
}

func (c *Client) Send() { c.mu.Lock(); defer c.mu.Unlock(); c.bus.Post() }

func (c *Client) Read() {
	c.bus.Drain(func() { c.mu.Lock(); c.mu.Unlock() }) // want `Client.mu is locked under Bus.mu, by Drain -> f -> c.mu.Lock`
}

type observer interface{ notify() }

type (
	Model struct {
		mu        sync.Mutex
		observers []observer
	}
	View struct{ mu sync.Mutex }
)

func (m *Model) watch(o observer) { m.observers = append(m.observers, o) }

func (v *View) notify() { v.mu.Lock(); v.mu.Unlock() }

func (v *View) Show(m *Model) {
	m.watch(v)
	v.mu.Lock()
	defer v.mu.Unlock()
	m.mu.Lock()
	m.mu.Unlock()
}

func (m *Model) Change() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, o := range m.observers {
		o.notify() // want `View.mu is locked under Model.mu`
	}
}

type Account struct{ mu sync.Mutex }

func transfer(from, to *Account) { from.mu.Lock(); to.mu.Lock(); to.mu.Unlock(); from.mu.Unlock() }

func BothWays() {
	a, b := new(Account), new(Account)
	go transfer(a, b)
	go transfer(b, a) // want `a.mu is locked under b.mu, by transfer -> to.mu.Lock`
}

// A lock that is held for reading is no common lock.
type Readers struct {
	gate sync.RWMutex
	a, b sync.Mutex
}

func (r *Readers) Both() {
	r.gate.RLock()
	defer r.gate.RUnlock()
	r.a.Lock()
	r.b.Lock()
	r.a.Unlock()
	r.a.Lock() // want `Readers.a is locked under Readers.b`
	r.a.Unlock()
	r.b.Unlock()
}

// Inside a generic type, its locks are known by their fields.
type Cache[T any] struct{ a, b sync.Mutex }

func (c *Cache[T]) AB() { c.a.Lock(); c.b.Lock(); c.b.Unlock(); c.a.Unlock() }
func (c *Cache[T]) BA() { c.b.Lock(); c.a.Lock(); c.a.Unlock(); c.b.Unlock() } // want `Cache.a is locked under Cache.b`

type Shared struct {
	rw sync.RWMutex
	mu sync.Mutex
}

func (s *Shared) One() { s.rw.RLock(); s.mu.Lock(); s.mu.Unlock(); s.rw.RUnlock() }
func (s *Shared) Two() { s.mu.Lock(); s.rw.RLock(); s.rw.RUnlock(); s.mu.Unlock() } // want `that can deadlock when a writer waits for Shared.rw,`
