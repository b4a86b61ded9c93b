package relock

import (
	"sync"
	"sync/atomic"

	"github.com/go-synchronized/synchronized/vet/testdata/relock/keeper"
)

// Pages has no implementation in sight, so only its methods' names say what they do with a function.
type Pages interface {
	ForEach(func(int))
	Update(func(int))
}

type Ledger struct {
	mu    sync.Mutex
	pages Pages
}

func (l *Ledger) tally(int) { l.mu.Lock(); l.mu.Unlock() }

func (l *Ledger) Audit() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pages.Update(l.tally)
	l.pages.ForEach(l.tally) // want `l.mu is locked again while it is held, by ForEach's call of tally`
}

// A Panel watches each of the values in its map.
type Panel struct {
	mu    sync.Mutex
	dials map[string]*keeper.Value
}

func (p *Panel) Changed()         { p.mu.Lock(); p.mu.Unlock() }
func (p *Panel) Wire(name string) { p.dials[name].Watch(p) }

func (p *Panel) Turn(name string, spare *keeper.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	spare.Set()
	p.dials[name].Set() // want `p.mu is locked again`
}

// A Fuse locks behind a swap, and behind a load.
type Fuse struct {
	mu    sync.Mutex
	blown atomic.Bool
}

func (f *Fuse) Overload() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.blow() // want `f.mu is locked again`
}

func (f *Fuse) Service() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inspect() // want `f.mu is locked again`
}

func (f *Fuse) blow() {
	if f.blown.CompareAndSwap(false, true) {
		f.mu.Lock()
		f.mu.Unlock()
	}
}

func (f *Fuse) inspect() {
	if f.blown.Load() {
		f.mu.Lock()
		f.mu.Unlock()
	}
}

// A Guest nudges whoever has another seat.
type Guest struct {
	mu   sync.Mutex
	seat *keeper.Seat
}

func (g *Guest) Changed()    { g.mu.Lock(); g.mu.Unlock() }
func (g *Guest) Sit(n int)   { g.seat.Take(n, g) }
func (g *Guest) Greet(n int) { g.mu.Lock(); g.seat.Nudge(n); g.mu.Unlock() }
