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
	// X86Late starts with the Portable pair. Any time after [WantFence] it may
	// change to that of X86, and after any [Fence] its stores may turn atomic again.
	X86Late
)

func (m Machine) String() string { return [...]string{"portable", "x86", "x86-late"}[m] }

// The states of the fence on X86Late.
const (
	unasked = iota
	asked
	ready
	withdrawn
)

func (r *run) fenceState() int {
	if r.Machine != X86Late {
		return [...]int{Portable: asked, X86: ready}[r.Machine]
	}
	if r.fence.Get() == asked && Choose(2) == 1 {
		r.fence.Add(1)
		r.trace.add(r.running, "finds the fence ready", nil, Value{})
	}
	return r.fence.n
}

func (r *run) fenceReady() bool { return r.fenceState() == ready }

// WantFence asks for the fence, and reports false if it has been withdrawn.
func WantFence() bool {
	r := current
	if r.Machine != X86Late {
		return true
	}
	if r.step(); r.fence.Get() == unasked {
		r.fence.Add(1)
	}
	return r.fence.n != withdrawn
}

// Fence drains every buffer, once the machine has a fence.
func Fence() {
	r := current
	t := r.step()
	r.observe(t, 0)
	state := r.fenceState()
	if state < ready {
		return
	}
	r.drainAll()
	r.trace.add(t, "fences", nil, Value{})
	if r.Machine == X86Late && state == ready && Choose(2) == 1 {
		r.fence.Add(1)
		r.trace.add(t, "finds the fence withdrawn", nil, Value{})
	}
}

// Now reads a clock that stands still, but for the jumps that [Options] allow.
func Now() time.Duration {
	r := current
	if r == nil || r.Ticks == 0 {
		return 0
	}
	if r.now.Get() < r.Ticks && Choose(2) == 1 {
		r.now.Add(1)
		r.trace.add(r.running, "finds that a minute has passed", nil, Value{})
	}
	return time.Duration(r.now.n) * time.Minute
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
