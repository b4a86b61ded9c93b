package order

import "sync"

// Both of a Hooks' orders rest on stored calls, each of which has one function to go to.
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
func (h *Hooks) Out() { h.out.Lock(); h.onOut(); h.out.Unlock() } // want `Hooks.in is locked under Hooks.out`

// Each of a Switch's stored calls has two, and no one object need have both of those that make the cycle.
type Switch struct {
	in, out     sync.Mutex
	onIn, onOut func()
}

func (r *Switch) takeIn()  { r.in.Lock(); r.in.Unlock() }
func (r *Switch) takeOut() { r.out.Lock(); r.out.Unlock() }
func (r *Switch) idle()    {}
func (r *Switch) Forward() { r.onIn, r.onOut = r.takeOut, r.idle }
func (r *Switch) Reverse() { r.onIn, r.onOut = r.idle, r.takeIn }
func (r *Switch) In()      { r.in.Lock(); r.onIn(); r.in.Unlock() }
func (r *Switch) Out()     { r.out.Lock(); r.onOut(); r.out.Unlock() }

// A Ring's cycle needs three locks and four calls.
type Ring struct{ a, b, c sync.Mutex }

func (r *Ring) takeA() { r.a.Lock(); r.a.Unlock() }
func (r *Ring) takeB() { r.b.Lock(); r.b.Unlock() }
func (r *Ring) takeC() { r.c.Lock(); r.c.Unlock() }
func (r *Ring) viaA()  { r.takeA() }

func (r *Ring) AB() { r.a.Lock(); r.takeB(); r.a.Unlock() }
func (r *Ring) BC() { r.b.Lock(); r.takeC(); r.b.Unlock() }
func (r *Ring) CA() { r.c.Lock(); r.viaA(); r.c.Unlock() }
