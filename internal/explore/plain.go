//go:build explore

package explore

// A clock says, for main and each task, up to which of its stores someone has
// come after it.
type clock [maxTasks + 1]uint16

func (c *clock) join(other *clock) {
	for i := range c {
		c[i] = max(c[i], other[i])
	}
}

// A Plain is ordinary data. Tasks don't switch at it and it bypasses the
// buffers. That is sound only if accesses to it are ordered by way of Words, so
// a schedule in which they aren't fails.
type Plain[T any] struct{ state slot[plain[T]] }

type plain[T any] struct {
	value T
	accesses
}

type accesses struct {
	reads         clock
	writer, wrote uint16
}

// Get returns the value.
func (p *Plain[T]) Get() T {
	s := p.state.get()
	s.check(false)
	return s.value
}

// Peek is Get without the copy.
func (p *Plain[T]) Peek() *T {
	s := p.state.get()
	s.check(false)
	return &s.value
}

// Edit is Peek for a caller that writes.
func (p *Plain[T]) Edit() *T {
	p.Set(*p.Peek())
	return p.Peek()
}

// Set replaces the value.
func (p *Plain[T]) Set(v T) {
	s := p.state.get()
	s.check(true)
	s.value = v
}

// SetFrom is Set by way of a pointer.
func (p *Plain[T]) SetFrom(v *T) { p.Set(*v) }

func (a *accesses) check(write bool) {
	if current == nil {
		return
	}
	t := current.running
	if a.wrote > t.clock[a.writer] {
		Failf("data race: nothing orders this access by %v after a write by task %d", t, a.writer)
	}
	if !write {
		a.reads[t.id] = t.clock[t.id]
		return
	}
	for reader, read := range a.reads {
		if read > t.clock[reader] {
			Failf("data race: nothing orders this write by %v after a read by task %d", t, reader)
		}
	}
	a.writer, a.wrote = uint16(t.id), t.clock[t.id]
}

// A Ghost is a number for a scenario's own bookkeeping, which lasts for one
// schedule. Every task sees it at once. Using it drains no buffer, orders no
// [Plain] and switches no task, so it can't hide a fault.
type Ghost struct {
	n    int
	hash uint64
	uses uses
}

// Get returns the number.
func (g *Ghost) Get() int {
	current.observe(current.running, g.hash)
	current.use(&g.uses, false)
	return g.n
}

// Add adds delta and returns the sum.
func (g *Ghost) Add(delta int) int {
	g.n = g.Get() + delta
	g.hash = current.running.hash
	current.use(&g.uses, true)
	return g.n
}

// A Hint is a number that every task sees at once. Like a [Ghost] it drains no
// buffer, orders nothing and switches no task, so no update of one is ever lost.
//
// Schedules are told apart by its values, and not by who stored them.
type Hint struct {
	n    slot[int64]
	uses slot[uses]
}

// Get returns the number.
func (h *Hint) Get() int64 {
	n := *h.n.get()
	if r := current; r != nil {
		r.observe(r.running, uint64(n))
		r.use(h.uses.get(), false)
	}
	return n
}

// Set replaces it.
func (h *Hint) Set(n int64) {
	h.Get() // What each store replaced tells which of them came last.
	if *h.n.get() = n; current != nil {
		current.use(h.uses.get(), true)
	}
}
