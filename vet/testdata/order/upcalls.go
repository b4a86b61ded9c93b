package order

import (
	"sync"

	"github.com/go-synchronized/synchronized/vet/testdata/order/keeper"
	"github.com/go-synchronized/synchronized/vet/testdata/order/low"
)

// A Dashboard is called back under a lock that it also takes under its own.
type Dashboard struct {
	mu     sync.Mutex
	ticker *keeper.Ticker
}

func (d *Dashboard) Attach() { d.ticker.OnTick(d.redraw) } // want `Dashboard.mu is locked under Ticker.mu, by keeper's call of redraw`
func (d *Dashboard) redraw() { d.mu.Lock(); d.mu.Unlock() }
func (d *Dashboard) Rewind() { d.mu.Lock(); d.ticker.Reset(); d.mu.Unlock() }

// A Mirror's listener is kept behind an interface.
type Mirror struct {
	mu      sync.Mutex
	watcher keeper.Watcher
}

func (m *Mirror) Attach()  { m.watcher.Register(m) } // want `Mirror.mu is locked under watcher.mu`
func (m *Mirror) Changed() { m.mu.Lock(); m.mu.Unlock() }
func (m *Mirror) Copy()    { m.mu.Lock(); m.watcher.Value(); m.mu.Unlock() }

// An Observer calls the keeper only when it holds nothing.
type Observer struct {
	mu     sync.Mutex
	ticker *keeper.Ticker
}

func (o *Observer) Attach() { o.ticker.OnTick(func() { o.mu.Lock(); o.mu.Unlock() }) }
func (o *Observer) Rewind() { o.ticker.Reset() }

// A Job's ticker calls back into its Board, which has a ticker of its own.
type Job struct {
	board  *Board
	ticker *keeper.Ticker
}

type Board struct {
	mu     sync.Mutex
	ticker *keeper.Ticker
}

func (j *Job) Attach()   { j.ticker.OnTick(j.count) }
func (j *Job) count()    { j.board.mu.Lock(); j.board.mu.Unlock() }
func (b *Board) Rewind() { b.mu.Lock(); b.ticker.Reset(); b.mu.Unlock() }

// A Belfry has no lock, but passes on each package's calls to the other. Its Steeple has the same bell.
type Belfry struct {
	bell *keeper.Bell
	gong *low.Gong
}

type Steeple struct{ bell *keeper.Bell }

func (b *Belfry) rung()   { b.gong.Damp() }
func (b *Belfry) struck() { b.bell.Mute() }

func (b *Belfry) Attach() {
	b.bell.OnRing(b.rung) // want `Gong.mu is locked under Bell.mu, by keeper's call of rung`
	b.gong.OnStrike(b.struck)
}
