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
