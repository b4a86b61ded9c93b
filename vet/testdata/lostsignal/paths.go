package lostsignal

import (
	"container/list"
	"slices"
	"sync"
	"sync/atomic"
)

// A Marina's waiter gives back a place without waking the others.
type Marina struct {
	cond *sync.Cond
	all  []*int
	max  int
}

func (p *Marina) Acquire(open func() error) error {
	p.cond.L.Lock()
	defer p.cond.L.Unlock()
	for {
		if len(p.all) < p.max {
			p.all = append(p.all, new(int))
			p.cond.L.Unlock()
			err := open()
			p.cond.L.Lock()
			if err != nil {
				p.all = slices.Delete(p.all, 0, 1) // want `p.all is changed with no Signal or Broadcast`
			}
			return err
		}
		p.cond.Wait()
	}
}

// A Throttle signals on one path only.
type Throttle struct {
	cond *sync.Cond
	load atomic.Int64
}

func (t *Throttle) Admit(size int64) {
	t.cond.L.Lock()
	defer t.cond.L.Unlock()
	for t.load.Load() > 100 {
		t.cond.Wait()
	}
	t.load.Add(1)
}

func (t *Throttle) Leave(size int64, failed bool) {
	t.cond.L.Lock()
	defer t.cond.L.Unlock()
	if failed {
		t.load.Add(-size) // want `t.load is changed with no Signal or Broadcast`
		return
	}
	t.load.Add(-size)
	t.cond.Broadcast()
}

// A Mailbox's waiter asks a collection for its size.
type Mailbox struct {
	cond  *sync.Cond
	items list.List
}

func (b *Mailbox) Next() any {
	b.cond.L.Lock()
	defer b.cond.L.Unlock()
	for b.items.Len() == 0 {
		b.cond.Wait()
	}
	return b.items.Remove(b.items.Front())
}

func (b *Mailbox) Post(v any) {
	b.cond.L.Lock()
	b.items.PushBack(v)
	b.cond.Signal()
	b.cond.L.Unlock()
}

func (b *Mailbox) Requeue(v any) {
	b.cond.L.Lock()
	defer b.cond.L.Unlock()
	b.items.PushFront(v) // want `b.items is changed with no Signal or Broadcast`
}

// A Turnstile's waiter looks at closed only after its loop.
type Turnstile struct {
	cond         *sync.Cond
	busy, closed bool
}

func (t *Turnstile) Enter() bool {
	t.cond.L.Lock()
	defer t.cond.L.Unlock()
	for t.busy {
		t.cond.Wait()
	}
	if t.closed {
		return false
	}
	t.busy = true
	return true
}

func (t *Turnstile) Leave() {
	t.cond.L.Lock()
	defer t.cond.L.Unlock()
	t.busy = false
	t.cond.Signal() // want `Signal wakes one waiter of cond, but t.busy ends the wait of all`
}

func (t *Turnstile) Shut() {
	t.cond.L.Lock()
	defer t.cond.L.Unlock()
	t.closed = true // want `t.closed is changed with no Signal or Broadcast`
}

// A Pause waits with no loop.
type Pause struct {
	cond   *sync.Cond
	paused bool
}

func (p *Pause) Check() {
	p.cond.L.Lock()
	defer p.cond.L.Unlock()
	if p.paused {
		p.cond.Wait()
	}
}

func (p *Pause) Resume() {
	p.cond.L.Lock()
	defer p.cond.L.Unlock()
	p.paused = false // want `p.paused is changed with no Signal or Broadcast`
}

// A Flusher lowers its flag on the way out, after its own wait.
type Flusher struct {
	cond     *sync.Cond
	flushing bool
	writers  int
	limit    atomic.Int64
}

func (f *Flusher) Write() {
	f.cond.L.Lock()
	defer f.cond.L.Unlock()
	for f.flushing {
		f.cond.Wait()
	}
}

func (f *Flusher) Flush() {
	f.cond.L.Lock()
	defer f.cond.L.Unlock()
	f.flushing = true
	defer func() { f.flushing = false }() // want `f.flushing is changed with no Signal or Broadcast`
	limit := f.limit.Load()
	for int64(f.writers) > limit {
		f.cond.Wait()
	}
}

func (f *Flusher) FlushAndTell() {
	f.cond.L.Lock()
	defer f.cond.L.Unlock()
	defer f.cond.Broadcast()
	f.flushing = true
	defer func() { f.flushing = false }()
}

// The waiter has read the limit once and for all.
func (f *Flusher) Relax() { f.limit.Add(1); f.cond.Broadcast() }
