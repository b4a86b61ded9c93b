package relock

import (
	"sync"

	"github.com/go-synchronized/synchronized/vet/testdata/relock/keeper"
)

// An Operator's callback goes back into the line that calls it.
type Operator struct{ line *keeper.Line }

func (o *Operator) Answer()  { o.line.Listen(o.dismiss) } // want `l.mu is locked again while it is held, by keeper's call of dismiss -> HangUp`
func (o *Operator) dismiss() { o.line.HangUp() }

// A Tractor has one engine, which reaches itself by way of the Tractor.
type Tractor struct{ engine *motor }

type motor struct {
	mu      sync.Mutex
	tractor *Tractor
}

func NewTractor() *Tractor {
	t := new(Tractor)
	t.engine = &motor{tractor: t}
	return t
}

func (t *Tractor) Halt() { t.engine.mu.Lock(); t.engine.mu.Unlock() }

func (m *motor) stall() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tractor.Halt() // want `m.mu is locked again while it is held, by Halt`
}

// A Biplane has two wings, so the one that it folds may be the other.
type Biplane struct{ upper, lower *airfoil }

type airfoil struct {
	mu    sync.Mutex
	plane *Biplane
}

func NewBiplane() *Biplane {
	b := new(Biplane)
	b.upper, b.lower = &airfoil{plane: b}, &airfoil{plane: b}
	return b
}

func (b *Biplane) FoldLower() { b.lower.mu.Lock(); b.lower.mu.Unlock() }
func (a *airfoil) fold()      { a.mu.Lock(); a.plane.FoldLower(); a.mu.Unlock() }
