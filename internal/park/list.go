package park

import "github.com/go-synchronized/synchronized/internal/sys"

// A List is a first-in, first-out line of waiters.
type List struct {
	front, back sys.Cell[*Waiter]
	len         sys.Cell[int]
}

// Len returns the number of waiters.
func (l *List) Len() int { return l.len.Get() }

// Front returns the longest waiter, or nil.
func (l *List) Front() *Waiter { return l.front.Get() }

// Push puts w at the back, and takes it out of any list that it was in.
func (l *List) Push(w *Waiter) {
	w.Leave()
	back := l.back.Get()
	if back == nil {
		l.front.Set(w)
	} else {
		back.next.Set(w)
	}
	w.prev.Set(back)
	w.list.Set(l)
	l.back.Set(w)
	l.len.Set(l.Len() + 1)
}

// Leave takes w out of its list, if it is in one.
func (w *Waiter) Leave() {
	l := w.list.Get()
	if l == nil {
		return
	}
	prev, next := w.prev.Get(), w.next.Get()
	if prev == nil {
		l.front.Set(next)
	} else {
		prev.next.Set(next)
	}
	if next == nil {
		l.back.Set(prev)
	} else {
		next.prev.Set(prev)
	}
	w.prev.Set(nil)
	w.next.Set(nil)
	w.list.Set(nil)
	l.len.Set(l.Len() - 1)
}
