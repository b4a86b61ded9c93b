package unreleased

import (
	"os"
	"sync"
)

// An Archive locks in one branch and releases in a second, which makes the same test.
type Archive struct {
	mu    sync.Mutex
	links int
}

func (a *Archive) Restore(name string, linked bool) error {
	if linked {
		a.mu.Lock()
	}
	if err := os.Remove(name); err != nil {
		return err // want `can return with a.mu still held`
	}
	if linked {
		a.links++
		a.mu.Unlock()
	}
	return nil
}

type Annex struct {
	mu    sync.Mutex
	links int
}

func (a *Annex) Restore(name string, linked bool) error {
	if linked {
		a.mu.Lock()
	}
	if !linked {
		return os.Remove(name)
	}
	a.links++
	a.mu.Unlock()
	return nil
}

type Garret struct{ mu sync.Mutex }

func (a *Garret) Restore(name string, linked bool) error {
	if linked {
		a.mu.Lock()
	}
	if err := os.Remove(name); err != nil {
		if linked {
			a.mu.Unlock()
		}
		return err
	}
	if linked {
		a.mu.Unlock()
	}
	return nil
}

// Only the way that doesn't lock a Cupboard can fail.
type Cupboard struct{ mu sync.Mutex }

func (c *Cupboard) Restore(name string, linked bool) (err error) {
	if linked {
		c.mu.Lock()
	} else {
		err = os.Remove(name)
	}
	if err != nil {
		return err
	}
	if linked {
		c.mu.Unlock()
	}
	return nil
}
