package relock

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/vet/testdata/relock/keeper"
)

type Shop struct {
	mu    sync.Mutex
	shelf *keeper.Shelf
	price *keeper.Value
	open  *sync.Cond
	annex *Shop
}

func NewShop() *Shop {
	s := &Shop{price: new(keeper.Value)}
	s.shelf = keeper.New(keeper.Options{OnDrop: func() { s.shelf.Len() }})
	s.price.Watch(s)
	s.open = sync.NewCond(&s.mu)
	return s
}

func (s *Shop) Changed() { s.mu.Lock(); s.mu.Unlock() }

func (s *Shop) Clear() { s.shelf.Drop() } // want `s.mu is locked again while it is held, by Drop -> s.drop -> Len`

func (s *Shop) self() *Shop  { return s }
func (s *Shop) other() *Shop { return s.annex }

func (s *Shop) Reprice(unrelated *keeper.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	unrelated.Set()
	s.other().Changed()
	s.price.Set() // want `s.mu is locked again while it is held, by Set -> w.Changed -> s.mu.Lock`
}

func (s *Shop) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.self().Changed() // want `s.mu is locked again`
}

func (s *Shop) ByCond() {
	s.open.L.Lock()
	defer s.open.L.Unlock()
	s.Changed() // want `s.open.L is locked again`
}

var flagship = NewShop()

func headOffice() *Shop { return flagship }

func Twice() {
	headOffice().mu.Lock()
	defer headOffice().mu.Unlock()
	flagship.Changed() // want `headOffice\(\).mu is locked again`
}

func Values(ctx context.Context, a, b, c *synchronized.Guarded[int]) {
	_ = synchronized.DoBoth(ctx, a, a, func(_, _ *int) error { c.Load(); return nil })
	_ = synchronized.DoBoth(ctx, a, b, func(_, _ *int) error { b.Load(); return nil }) // want `b is locked again`
	_ = a.Repair(func(*int) error { a.Store(0); return nil })                          // want `a is locked again`
}

// A Hedge has its lock by pointer. Making another's doesn't hide who holds this one.
type Hedge struct {
	mu   *sync.Mutex
	next *Hedge
}

func (h *Hedge) Clip() { h.mu.Lock(); h.mu.Unlock() }

func (h *Hedge) Extend() {
	h.next = &Hedge{mu: &sync.Mutex{}}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.Clip() // want `h.mu is locked again`
}
