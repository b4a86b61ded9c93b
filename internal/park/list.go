package park

import "github.com/go-synchronized/synchronized/internal/sys"

// A List is a first-in, first-out line of waiters. The zero value is empty.
type List struct {
	front, back sys.Cell[*Waiter]
	len         sys.Cell[int]
}

// Len returns the number of waiters.
func (l *List) Len() int { return l.len.Get() }

// Front returns the longest waiter, or nil.
func (l *List) Front() *Waiter { return l.front.Get() }

// Back returns the latest waiter, or nil.
func (l *List) Back() *Waiter { return l.back.Get() }

// Push puts w at the back of l, whose latch the caller holds. If w is in another
// list, it moves, and the caller holds that one's latch too.
func (l *List) Push(latch *Latch, w *Waiter) {
	if w.list.Get() != nil {
		w.unlink()
	}
	back := l.back.Get()
	if back == nil {
		l.front.Set(w)
	} else {
		back.next.Set(w)
		w.prev.Set(back)
	}
	w.list.Set(l)
	l.back.Set(w)
	l.len.Set(l.Len() + 1)
	if w.latch.Load() != latch {
		w.latch.StoreLight(latch)
	}
}

// In reports whether w is in l, whose latch the caller holds.
func (w *Waiter) In(l *List) bool { return w.list.Get() == l }

// Next and Prev return the waiters behind and before w in its list, or nil.
func (w *Waiter) Next() *Waiter { return w.next.Get() }
func (w *Waiter) Prev() *Waiter { return w.prev.Get() }

// Leave takes w out of its list. Unless w was asleep, it may be reused from then on.
func (w *Waiter) Leave() {
	w.unlink()
	w.latch.StoreLight(nil)
}

func (w *Waiter) unlink() {
	l := w.list.Get()
	if l == nil {
		return
	}
	prev, next := w.prev.Get(), w.next.Get()
	if prev == nil {
		l.front.Set(next)
	} else {
		prev.next.Set(next)
		w.prev.Set(nil)
	}
	if next == nil {
		l.back.Set(prev)
	} else {
		next.prev.Set(prev)
		w.next.Set(nil)
	}
	w.list.Set(nil)
	l.len.Set(l.Len() - 1)
}
