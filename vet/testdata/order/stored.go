package order

import "sync"

// Both of a Hooks' orders rest on stored calls, which need not be those of one object.
type Hooks struct {
	in, out     sync.Mutex
	onIn, onOut func()
}

func NewHooks() *Hooks {
	h := &Hooks{}
	h.onIn = func() { h.out.Lock(); h.out.Unlock() }
	h.onOut = func() { h.in.Lock(); h.in.Unlock() }
	return h
}

func (h *Hooks) In()  { h.in.Lock(); h.onIn(); h.in.Unlock() }
func (h *Hooks) Out() { h.out.Lock(); h.onOut(); h.out.Unlock() }

// A Ring's cycle needs three locks and four calls.
type Ring struct{ a, b, c sync.Mutex }

func (r *Ring) takeA() { r.a.Lock(); r.a.Unlock() }
func (r *Ring) takeB() { r.b.Lock(); r.b.Unlock() }
func (r *Ring) takeC() { r.c.Lock(); r.c.Unlock() }
func (r *Ring) viaA()  { r.takeA() }

func (r *Ring) AB() { r.a.Lock(); r.takeB(); r.a.Unlock() }
func (r *Ring) BC() { r.b.Lock(); r.takeC(); r.b.Unlock() }
func (r *Ring) CA() { r.c.Lock(); r.viaA(); r.c.Unlock() }
