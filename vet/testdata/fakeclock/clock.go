// Package fakeclock is for tests, so its habits are not weighed.
package fakeclock

import "sync"

type Clock struct {
	mu  sync.Mutex
	now int
}

func (c *Clock) Tick()    { c.mu.Lock(); c.now++; c.mu.Unlock() }
func (c *Clock) Now() int { return c.now }
