package mostlyguarded

import "sync"

// Each bare use of a Coop's hens is made where the code knows that it is alone.
type Coop struct {
	mu   sync.Mutex
	hens map[string]int
}

func (c *Coop) Admit(name string)   { c.mu.Lock(); c.hens[name] = 0; c.mu.Unlock() }
func (c *Coop) Lay(name string)     { c.mu.Lock(); c.hens[name]++; c.mu.Unlock() }
func (c *Coop) Sell(name string)    { c.mu.Lock(); delete(c.hens, name); c.mu.Unlock() }
func (c *Coop) Eggs(hen string) int { c.mu.Lock(); defer c.mu.Unlock(); return c.hens[hen] }

func (c *Coop) NoLockEggs(hen string) int  { return c.hens[hen] }
func (c *Coop) EggsForTest(hen string) int { return c.hens[hen] }
