package unreleased

import (
	"errors"
	"sync"
)

type plot struct {
	mu    sync.Mutex
	seeds int
}

// An Allotment's look-ups return a plot that is locked.
type Allotment struct {
	plots  map[int]*plot
	recent *plot
}

func (a *Allotment) visit(n int) (*plot, error) {
	if n == 0 {
		p := a.recent
		p.mu.Lock()
		return p, nil
	}
	p, ok := a.plots[n]
	if !ok {
		return nil, errors.New("no such plot")
	}
	p.mu.Lock()
	return p, nil
}

func (a *Allotment) find(n int) *plot {
	p := a.plots[n]
	if p == nil {
		return nil
	}
	p.mu.Lock()
	return p
}

func (a *Allotment) Sow(n, seeds int) {
	p, err := a.visit(n)
	if err != nil {
		return
	}
	if seeds == 0 {
		return // want `returns with p.mu still held`
	}
	p.seeds += seeds
	p.mu.Unlock()
}

func (a *Allotment) Dig(n int) {
	p := a.find(n) // want `p.mu is locked and never released`
	if p == nil {
		return
	}
	p.seeds = 0
}

func (a *Allotment) Seeds(n int) int {
	p := a.find(n)
	if p == nil {
		return 0
	}
	defer p.mu.Unlock()
	return p.seeds
}

// A Garage's methods are named for what they acquire, which is not its lock.
type Garage struct {
	mu   sync.Mutex
	kind int
	full bool
}

func (g *Garage) acquireBay() (int, error) {
	g.mu.Lock()
	switch g.kind {
	case 0:
		g.full = true
	default:
		return 0, errors.New("unknown kind") // want `returns with g.mu still held`
	}
	g.mu.Unlock()
	return 1, nil
}

func (g *Garage) enterNightMode() error {
	g.mu.Lock()
	if g.full {
		return nil // want `returns with g.mu still held`
	}
	g.kind++
	g.mu.Unlock()
	return nil
}

// A Turnpike's lock starts out held, and is taken only to wait for its opening.
type Turnpike struct {
	bar  sync.Mutex
	cars int
}

func (t *Turnpike) Init() { t.cars = 0; t.bar.Lock() }
func (t *Turnpike) Lift() { t.bar.TryLock(); t.bar.Unlock() }
func (t *Turnpike) Pass() { t.bar.Lock(); t.cars++ }
