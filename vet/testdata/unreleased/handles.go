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

func (c *Cellar) lock() func() { c.mu.Lock(); return c.mu.Unlock }

func (c *Cellar) Stock() {
	unlock := c.lock()
	if !c.empty {
		return // want `returns with c.mu still held \(locked at handles.go:\d+\), though other paths release it; call its release function first`
	}
	c.empty = false
	unlock()
}

func (c *Cellar) Hold() (release func()) {
	unlock := c.lock()
	if c.empty {
		unlock()
		return nil
	}
	return unlock
}
