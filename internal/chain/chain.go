// Package chain is the hash table that the engine and the diagnostics use under their
// latches.
//
// A Go map won't do there: it never shrinks, and the race detector would see its accesses
// without seeing the latch that orders them.
package chain

import (
	"iter"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Node is a value that can be in one Table.
type Node[T any] struct {
	Value T
	hash  sys.Cell[uint64]
	next  sys.Cell[*Node[T]]
}

// A Table finds nodes by hash. It grows and shrinks with them, and allocates
// nothing while it stays small. The caller orders all access to it.
type Table[T any] struct {
	heads sys.Cell[[]sys.Cell[*Node[T]]]
	len   sys.Cell[int]
}

const minHeads = 8

// Len returns the number of nodes.
func (t *Table[T]) Len() int { return t.len.Get() }

// head returns the start of the chain for hash. It uses the middle of the hash, since
// callers choose a stripe by the top and an address leaves zeros at the bottom.
func (t *Table[T]) head(hash uint64) *sys.Cell[*Node[T]] {
	heads := t.heads.Get()
	return &heads[int(hash>>28)&(len(heads)-1)]
}

// First returns a node with this hash, or nil.
func (t *Table[T]) First(hash uint64) *Node[T] {
	if t.Len() == 0 {
		return nil
	}
	return t.head(hash).Get().seek(hash)
}

// Next returns the next node with n's hash, or nil.
func (n *Node[T]) Next() *Node[T] { return n.next.Get().seek(n.hash.Get()) }

func (n *Node[T]) seek(hash uint64) *Node[T] {
	for n != nil && n.hash.Get() != hash {
		n = n.next.Get()
	}
	return n
}

// Insert adds n under hash.
func (t *Table[T]) Insert(hash uint64, n *Node[T]) {
	if size := len(t.heads.Get()); t.Len() >= size {
		t.resize(max(2*size, minHeads))
	}
	n.hash.Set(hash)
	t.link(n)
	t.len.Set(t.Len() + 1)
}

// Remove takes out n, which must be in t.
func (t *Table[T]) Remove(n *Node[T]) {
	link := t.head(n.hash.Get())
	for link.Get() != n {
		link = &link.Get().next
	}
	link.Set(n.next.Get())
	n.next.Set(nil)
	t.len.Set(t.Len() - 1)
	if size := len(t.heads.Get()); size > minHeads && t.Len() < size/8 {
		t.resize(max(size/4, minHeads))
	}
}

// Clear forgets every node, and touches none.
func (t *Table[T]) Clear() {
	t.heads.Set(nil)
	t.len.Set(0)
}

// All yields every node. The loop's body may relink the node that it is given.
func (t *Table[T]) All() iter.Seq[*Node[T]] {
	heads := t.heads.Get()
	return func(yield func(*Node[T]) bool) {
		for i := range heads {
			for n := heads[i].Get(); n != nil; {
				next := n.next.Get()
				if !yield(n) {
					return
				}
				n = next
			}
		}
	}
}

func (t *Table[T]) link(n *Node[T]) {
	head := t.head(n.hash.Get())
	n.next.Set(head.Get())
	head.Set(n)
}

func (t *Table[T]) resize(size int) {
	nodes := t.All()
	t.heads.Set(make([]sys.Cell[*Node[T]], size))
	for n := range nodes {
		t.link(n)
	}
}
