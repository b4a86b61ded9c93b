//go:build explore

package explore

import (
	"context"
	"slices"
	"time"
)

// A Machine is a pair of a light store and a heavy fence.
type Machine int

const (
	// Portable has an atomic store, and no fence.
	Portable Machine = iota
	// X86 has a buffered store, and a fence that drains every buffer.
	X86
)

func (m Machine) String() string { return [...]string{"portable", "x86"}[m] }

// OnMachine is told the machine before each schedule. Package sys sets it.
var OnMachine func(Machine)

// Barrier drains the caller's buffer.
func Barrier() {
	if r := current; len(r.running.buffer) > 0 {
		t := r.step()
		r.drain(t, len(t.buffer))
		r.trace.add(t, "passes a barrier", nil, Value{})
	}
	current.observe(current.running, 0)
}

// Fence drains every buffer.
func Fence() {
	r := current
	t := r.step()
	r.observe(t, 0)
	r.drainAll()
	r.trace.add(t, "fences", nil, Value{})
}

// Start is the time at which each schedule begins.
const Start = time.Second

// Now reads a clock that stands still, but for the jumps that [Options] allow.
func Now() time.Duration {
	r := current
	if r == nil || r.Ticks == 0 {
		return Start
	}
	if r.now.Get() < r.Ticks && Choose(2) == 1 {
		r.now.Add(1)
		r.trace.add(r.running, "finds that a minute has passed", nil, Value{})
	}
	return Start + time.Duration(r.now.n)*time.Minute
}

// Stripe numbers hashes in the order in which a schedule meets them.
func Stripe(hash uint64) int {
	r := current
	if r == nil || r.Collide {
		return 0
	}
	if !slices.Contains(r.hashes, hash) {
		r.hashes = append(r.hashes, hash)
	}
	return slices.Index(r.hashes, hash)
}

type taskContext struct {
	context.Context
	done  chan struct{} // only its identity matters
	ended Ghost
}

// WithCancel returns a context that may end whenever a task looks at it or
// sleeps on it, and must end once cancel is called.
func WithCancel() (ctx context.Context, cancel func()) {
	c := &taskContext{Context: context.Background(), done: make(chan struct{})}
	current.contexts = append(current.contexts, c)
	return c, func() {
		current.step()
		c.end()
	}
}

func (c *taskContext) Done() <-chan struct{} { return c.done }

func (c *taskContext) Err() error {
	if current.step(); c.ended.Get() == 0 && Choose(2) == 0 {
		return nil
	}
	c.end()
	return context.Canceled
}

// Closed reports whether the context that done belongs to has ended.
func Closed(done <-chan struct{}) bool {
	c := current.contextOf(done)
	return c != nil && c.Err() != nil
}

func (c *taskContext) end() {
	if c.ended.Add(1) == 1 {
		current.trace.add(current.running, "has a context end", nil, Value{})
	}
}

func (r *run) contextOf(done <-chan struct{}) *taskContext {
	for _, c := range r.contexts {
		if c.done == done {
			return c
		}
	}
	if done != nil {
		Failf("a task sleeps on a context that is not from WithCancel")
	}
	return nil
}

// Colliding reports whether unrelated locks are to share all that they can.
func Colliding() bool { return current.Collide }
