package guarded

import "sync"

// A Chain's own lock keeps the writers of its view apart.
type Chain struct {
	mu   sync.Mutex
	view *view
}

type view struct {
	mu    sync.Mutex
	nodes int
}

func (v *view) countLocked() int { return v.nodes }
func (v *view) count() int       { v.mu.Lock(); defer v.mu.Unlock(); return v.countLocked() }
func (v *view) grow()            { v.mu.Lock(); v.nodes++; v.mu.Unlock() }

func (l *Chain) Grow()      { l.mu.Lock(); l.view.grow(); l.mu.Unlock() }
func (l *Chain) Count() int { l.mu.Lock(); defer l.mu.Unlock(); return l.view.countLocked() }
func (l *Chain) Peek() int  { return l.view.count() }

type inodes struct {
	mu   sync.Mutex
	free []int // GUARDED_BY(mu)
}

// LOCKS_REQUIRED(n.mu)
func (n *inodes) recycle(id int) { n.free = append(n.free, id) }
