package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// A tag is a number that is tied to an address for as long as the object there
// lives. The collector frees it with the object, so the next object gets another.
// It uses the record that ties a WaitGroup to a synctest bubble, with its own kinds.
const (
	synKindIdentity = 100 + iota
	synKindHash
)

// synTag returns the tag at addr, which it gets from fresh if there is none. Outside
// the heap nothing is ever freed, and ok is false.
func synTag(addr uintptr, kind byte, fresh func() uint64) (tag uint64, ok bool) {
	span := spanOfHeap(addr)
	if span == nil {
		return 0, false
	}
	mp := acquirem()
	span.ensureSwept()
	// A span's records are a list, so a large object has one for all of its addresses.
	// A tiny object has its own, since its place in its block depends on what came before.
	offset := addr - span.base()
	if span.spanclass != tinySpanClass {
		offset = span.objIndex(addr) * span.elemsize
	}
	lock(&span.speciallock)
	link, found := span.specialFindSplicePoint(offset, kind)
	if !found {
		lock(&mheap_.speciallock)
		s := (*specialBubble)(mheap_.specialBubbleAlloc.alloc())
		unlock(&mheap_.speciallock)
		s.bubbleid = fresh()
		s.special.kind, s.special.offset, s.special.next = kind, offset, *link
		*link = &s.special
		spanHasSpecials(span)
	}
	tag = (*specialBubble)(unsafe.Pointer(*link)).bubbleid
	unlock(&span.speciallock)
	releasem(mp)
	return synMix(tag, uint64(addr-span.base()-offset)), true
}

var synIdentities atomic.Uint64

// synIdentity returns a number for the live object at addr that no other object has had.
func synIdentity(addr uintptr) uint64 {
	b := synBucketOf(uint64(addr))
	b.enter()
	// An object that is alive now can't be freed until the next sweep has begun.
	id, cached := b.lastID, b.lastAddr == addr && b.lastSweep == mheap_.sweepgen
	b.leave()
	if cached {
		return id
	}
	id, ok := synTag(addr, synKindIdentity, func() uint64 { return synIdentities.Add(1) })
	if !ok {
		id = uint64(addr)
	}
	b.enter()
	b.lastID, b.lastAddr, b.lastSweep = id, addr, mheap_.sweepgen
	b.leave()
	return id
}
