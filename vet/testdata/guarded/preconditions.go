package guarded

import "sync"

// A Catalog's methods name the call that locks, not the lock.
type Catalog struct {
	mu    sync.Mutex
	saves int
}

// save counts a save. The caller must hold c.mu.
func (c *Catalog) save() { c.saves++ }

func (c *Catalog) Add()    { c.mu.Lock(); c.save(); c.mu.Unlock() }
func (c *Catalog) Remove() { c.mu.Lock(); c.save(); c.mu.Unlock() }
func (c *Catalog) Flag()   { c.save() } // want `save is called without c.mu`

// Requires startWriting.
func (c *Catalog) Rename() { c.save() }
