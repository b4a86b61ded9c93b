//go:build explore

package explore

import (
	"slices"
	"unsafe"
)

// A Value is what a [Word] holds: a number or a pointer.
type Value struct {
	N uint64
	P unsafe.Pointer
}

// A slot is a variable that each schedule finds as package initialization left
// it. That keeps the engine's globals from carrying anything between schedules.
type slot[T any] struct {
	initial, latest T
	serial          uint64
}

func (s *slot[T]) get() *T {
	if current == nil {
		return &s.initial
	}
	if s.serial != current.serial {
		s.latest, s.serial = s.initial, current.serial
	}
	return &s.latest
}

// A Word is a shared location. Every method is a point at which tasks switch.
type Word struct {
	memory slot[version]
	uses   slot[uses]
}

// A version is one value of a Word, and where it came from.
type version struct {
	value Value
	clock clock // what its readers come after
	hash  uint64
}

// A store is a version on its way to memory.
type store struct {
	to *Word
	version
	passed bool // another task has gone past it; see drainSome
}

// Load returns the caller's last buffered store to w, or else what is in memory.
func (w *Word) Load() Value {
	r := current
	if r == nil {
		return w.memory.get().value
	}
	t := r.step()
	r.use(w.uses.get(), false)
	r.drainSome(t, w)
	v := w.memory.get()
	if i := t.lastStore(w); i >= 0 {
		v = &t.buffer[i].version
	}
	r.read(t, v)
	r.trace.add(t, "loads", w, v.value)
	return v.value
}

// StoreLight puts v in the caller's buffer. On the Portable machine it is Store.
func (w *Word) StoreLight(v Value) { w.store(v, true) }

// Store drains the caller's buffer and writes v to memory.
func (w *Word) Store(v Value) { w.store(v, false) }

func (w *Word) store(v Value, light bool) {
	r := current
	if r == nil {
		w.memory.get().value = v
		return
	}
	t := r.step()
	if light && r.Machine == X86 && t != &r.main {
		r.use(&r.buffers, false)
		t.buffer = append(t.buffer, r.write(t, w, v))
		r.trace.add(t, "buffers", w, v)
		return
	}
	r.drain(t, len(t.buffer))
	r.drainSome(t, w)
	r.commit(r.write(t, w, v))
	r.trace.add(t, "stores", w, v)
}

// Update is an atomic read-modify-write, which drains the caller's buffer even
// if f declines to write.
func (w *Word) Update(f func(Value) (v Value, ok bool)) (v Value, ok bool) {
	r := current
	if r == nil {
		if v, ok = f(w.memory.get().value); ok {
			w.memory.get().value = v
		}
		return v, ok
	}
	t := r.step()
	r.drain(t, len(t.buffer))
	r.drainSome(t, w)
	r.use(w.uses.get(), false)
	old := w.memory.get()
	r.read(t, old)
	if v, ok = f(old.value); !ok {
		r.trace.add(t, "fails to swap", w, old.value)
		return v, false
	}
	r.commit(r.write(t, w, v))
	r.trace.add(t, "swaps", w, v)
	return v, true
}

// Await blocks until w is old, and atomically makes it v. It reports false if
// done, which is nil or belongs to a context from [WithCancel], ended it first.
func (w *Word) Await(old, v Value, done <-chan struct{}) bool {
	r := current
	if r == nil {
		w.Store(v)
		return true
	}
	t, ctx := r.running, r.contextOf(done)
	r.meet(w.uses.get(), true) // Whoever is in the way might not have been.
	if !r.available(w, old) {
		if len(t.buffer) > 0 { // It finds that out by an atomic operation.
			r.step()
			r.drain(t, len(t.buffer))
			r.use(w.uses.get(), false)
			r.meet(w.uses.get(), true)
		}
		r.trace.add(t, "waits for", w, old)
	}
	t.awaited, t.wanted, t.ctx = w, old, ctx
	r.step()
	t.awaited, t.ctx = nil, nil
	r.use(w.uses.get(), false)
	r.drain(t, len(t.buffer))
	if ctx != nil && (!r.available(w, old) || Choose(2) == 1) {
		ctx.end()
		return false
	}
	for _, other := range r.tasks {
		r.drain(other, other.lastStore(w)+1)
	}
	r.read(t, w.memory.get())
	r.commit(r.write(t, w, v))
	r.trace.add(t, "takes", w, v)
	return true
}

// available reports whether w is v, or will be without anyone's doing more.
func (r *run) available(w *Word, v Value) bool {
	for _, t := range r.tasks {
		if i := t.lastStore(w); i >= 0 {
			return t.buffer[i].value == v
		}
	}
	return w.memory.get().value == v
}

// Overwrite calls f, which copies or resets whole structs that contain Words.
// That is one step. It comes after the caller's buffered stores, and before any
// that other tasks still have to the same place.
func Overwrite(f func()) {
	r := current
	t := r.step()
	r.drain(t, len(t.buffer))
	r.observe(t, r.state) // It may depend on anything.
	r.useAll()
	r.trace.add(t, "overwrites", nil, Value{})
	f()
}

func (r *run) read(t *task, v *version) {
	t.clock.join(&v.clock)
	r.observe(t, v.hash)
}

func (r *run) write(t *task, w *Word, v Value) store {
	r.observe(t, 1)
	r.use(w.uses.get(), true)
	if slices.ContainsFunc(r.tasks, func(other *task) bool { return other.awaited == w }) {
		r.mark(t, t.step) // It may stop one that could have gone first.
	}
	s := store{to: w, version: version{v, t.clock, t.hash}}
	t.clock[t.id]++
	return s
}

func (r *run) commit(s store) {
	r.use(s.to.uses.get(), true)
	v := s.to.memory.get()
	if r.state += mix(s.hash, v.hash); s.passed {
		r.state -= mix(s.hash, 0)
	}
	*v = s.version
}

func (t *task) lastStore(w *Word) int {
	for i := len(t.buffer) - 1; i >= 0; i-- {
		if t.buffer[i].to == w {
			return i
		}
	}
	return -1
}

// drainSome chooses how many of their stores to w the other tasks have got into
// memory before t's access to it. Nobody could tell if they had drained sooner,
// so this is the only place where draining has to be a choice.
//
// The first access that could see a store has a free choice. If that passes it over,
// to see it later costs a preemption, as it would on a machine with no buffers.
func (r *run) drainSome(t *task, w *Word) {
	for r.drainOne(t, w, free) || r.drainOne(t, w, lateDrain) {
	}
	for _, other := range r.tasks {
		if i := other.nextStore(t, w); i >= 0 && !other.buffer[i].passed {
			other.buffer[i].passed = true
			r.state += mix(other.buffer[i].hash, 0)
		}
	}
}

// drainOne may drain one of the stores to w that come at this price.
func (r *run) drainOne(t *task, w *Word, p price) bool {
	options := make([]*task, 0, maxTasks)
	for _, other := range r.tasks {
		if i := other.nextStore(t, w); i >= 0 && other.buffer[i].passed == (p == lateDrain) {
			options = append(options, other)
		}
	}
	branch := r.choose(len(options)+1, p)
	if branch > 0 {
		other := options[branch-1]
		r.drain(other, 1+other.nextStore(t, w))
	}
	return branch > 0
}

// nextStore finds t's oldest store to w, if it may drain before an access by other.
func (t *task) nextStore(other *task, w *Word) int {
	if t == other || t.draining {
		return -1
	}
	return slices.IndexFunc(t.buffer, func(s store) bool { return s.to == w })
}

// drain moves t's oldest n stores to memory.
func (r *run) drain(t *task, n int) {
	t.draining = true
	for range n {
		s := t.buffer[0]
		r.drainSome(t, s.to)
		t.buffer = slices.Delete(t.buffer, 0, 1)
		r.commit(s)
		r.trace.add(t, "drains", s.to, s.value)
	}
	t.draining = false
}

func (r *run) drainAll() {
	r.use(&r.buffers, true)
	for _, t := range r.tasks {
		r.drain(t, len(t.buffer))
	}
}
