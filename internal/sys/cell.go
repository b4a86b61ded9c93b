//go:build !explore

package sys

// A Cell is a plain variable that goroutines share. Its accesses must be
// ordered by a latch, or by an atomic operation that publishes it.
type Cell[T any] struct{ Raw T }

// Get returns the value.
//
//go:norace
func (c *Cell[T]) Get() T { return c.Raw }

// Peek is Get without the copy, for a large value. A function that reads through
// it must be marked go:norace.
func (c *Cell[T]) Peek() *T { return &c.Raw }

// Edit is Peek for a function that writes.
func (c *Cell[T]) Edit() *T { return &c.Raw }

// Set replaces the value.
//
//go:norace
func (c *Cell[T]) Set(v T) { c.Raw = v }

// SetFrom is Set for a large value, which would take room in the caller's frame.
//
//go:norace
func (c *Cell[T]) SetFrom(v *T) { c.Raw = *v }

// A Hint is a number that goroutines share with no ordering at all. Updates can
// be lost, so it may decide how fast something is, but never whether it is right.
type Hint = Cell[int64]

// A Flag is a setting that the fast paths read. A change reaches each goroutine
// soon, and at once if something else orders the two.
type Flag struct{ Raw bool }

// Get returns the setting.
//
//go:norace
func (f *Flag) Get() bool { return f.Raw }

// Set changes it.
//
//go:norace
func (f *Flag) Set(on bool) { f.Raw = on }
