//go:build !explore

package sys

// A Cell is a plain variable that goroutines share. Its accesses must be
// ordered by a latch, or by an atomic operation that publishes it.
type Cell[T any] struct{ v T }

// Get returns the value.
//
//go:norace
func (c *Cell[T]) Get() T { return c.v }

// Set replaces the value.
//
//go:norace
func (c *Cell[T]) Set(v T) { c.v = v }
