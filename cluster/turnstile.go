package cluster

import (
	"container/list"
	"context"
	"sync"
)

// A turnstile lets places through one at a time, in order of arrival. The lines'
// lock guards it.
type turnstile struct {
	holder  *place
	waiting list.List // of places
}

// pass waits until p holds t. Even after an error it may, so p must leave t.
func (p *place) pass(ctx context.Context, t *turnstile) error {
	var listed *list.Element
	p.locked(func() {
		if t.holder == nil {
			t.holder = p
		} else {
			listed = t.waiting.PushBack(p)
		}
	})
	if listed == nil {
		return nil
	}
	err := p.until(ctx, func() bool { return t.holder == p })
	if err != nil {
		p.locked(func() { t.waiting.Remove(listed) })
	}
	return err
}

// next returns the place that has waited longest, or nil.
func (t *turnstile) next() *place {
	if first := t.waiting.Front(); first != nil {
		return first.Value.(*place)
	}
	return nil
}

// leave lets the next place through, if p holds t.
func (t *turnstile) leave(p *place) {
	if t.holder != p {
		return
	}
	t.holder = t.next()
	if t.holder != nil {
		t.waiting.Remove(t.waiting.Front())
		t.holder.bell.ring()
	}
}

// A bell tells one goroutine to look again. A ring is kept until it is heard.
type bell struct {
	rung chan struct{}

	mu     sync.Mutex
	cancel context.CancelFunc // of the latest context
}

func newBell() *bell { return &bell{rung: make(chan struct{}, 1)} }

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case b.rung <- struct{}{}:
	default:
	}
	if b.cancel != nil {
		b.cancel()
	}
}

func (b *bell) wait(ctx context.Context) error {
	select {
	case <-b.rung:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// context returns a context that also ends at a ring, which it leaves to be heard.
func (b *bell) context(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cancel = cancel
	if len(b.rung) > 0 {
		cancel()
	}
	return ctx, cancel
}
