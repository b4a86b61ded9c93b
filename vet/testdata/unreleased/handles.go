package unreleased

import (
	"errors"
	"sync"
)

// A Vault stays locked until its visit ends.
type Vault struct {
	mu     sync.Mutex
	sealed bool
}

type Visit struct{ vault *Vault }

func (v *Visit) End() { v.vault.mu.Unlock() }

func (v *Vault) Begin() (*Visit, error) {
	v.mu.Lock()
	if v.sealed {
		return nil, errors.New("sealed") // want `returns with v.mu still held \(locked at handles.go:19\), and with nothing that its caller could release it by`
	}
	return &Visit{v}, nil
}

type Cellar struct {
	mu    sync.Mutex
	empty bool
}

func (c *Cellar) Enter() (leave func(), err error) {
	c.mu.Lock()
	if c.empty {
		return nil, errors.New("empty") // want `returns with c.mu still held`
	}
	return c.mu.Unlock, nil
}

// An Attic's callers end a search whatever its outcome.
type Attic struct {
	mu    sync.Mutex
	boxes map[int]*int
}

func (a *Attic) Search(n int) (*int, error) {
	a.mu.Lock()
	if a.boxes[n] == nil {
		return nil, errors.New("no such box")
	}
	return a.boxes[n], nil
}

func (a *Attic) EndSearch() { a.mu.Unlock() }

type Larder struct {
	mu    sync.Mutex
	empty bool
}

func (c *Larder) lock() func() { c.mu.Lock(); return c.mu.Unlock }

func (c *Larder) Stock() {
	unlock := c.lock()
	if !c.empty {
		return // want `returns with c.mu still held \(locked at handles.go:\d+\), though other paths release it; call its release function first`
	}
	c.empty = false
	unlock()
}

func (c *Larder) Hold() (release func()) {
	unlock := c.lock()
	if c.empty {
		unlock()
		return nil
	}
	return unlock
}

func (c *Larder) Count() bool {
	unlock := c.lock()
	if unlock != nil {
		defer unlock()
	}
	return c.empty
}

type Crypt struct {
	mu     sync.Mutex
	sealed bool
}

type CryptVisit struct{ in *Crypt }

func (v *CryptVisit) End() { v.in.mu.Unlock() }

func (v *Crypt) BeginOrUndo() (_ *CryptVisit, err error) {
	v.mu.Lock()
	visit := &CryptVisit{v}
	defer func() {
		if err != nil {
			visit.End()
		}
	}()
	if v.sealed {
		return nil, errors.New("sealed")
	}
	return visit, nil
}

type Tomb struct {
	mu     sync.Mutex
	sealed bool
}

type TombVisit struct{ in *Tomb }

func (v *TombVisit) End() { v.in.mu.Unlock() }

func (v *Tomb) BeginOrEnd() (*TombVisit, error) {
	v.mu.Lock()
	var visit interface{ End() } = &TombVisit{v}
	if v.sealed {
		visit.End()
		return nil, errors.New("sealed")
	}
	return visit.(*TombVisit), nil
}

// A Hamper's flag says whether it is still locked.
type Hamper struct {
	mu   sync.Mutex
	busy bool
}

func (h *Hamper) Pack(early func() bool) {
	h.mu.Lock()
	h.busy = true
	if early() {
		h.busy = false
		h.mu.Unlock()
	}
	if h.busy {
		h.mu.Unlock()
	}
}

// A Tap's lock goes to the goroutine that fills the channel. The deferred call has nothing to do with it.
type Tap struct {
	mu    sync.Mutex
	users sync.WaitGroup
	dry   bool
}

func (t *Tap) Pour() (<-chan int, error) {
	t.users.Add(1)
	defer t.users.Done()
	t.mu.Lock()
	if t.dry {
		return nil, errors.New("dry") // want `returns with t.mu still held`
	}
	drops := make(chan int, 1)
	go func() {
		defer t.mu.Unlock()
		drops <- 1
	}()
	return drops, nil
}
