package runtime

// A goroutine that waits on a channel or a WaitGroup with a lock held hangs if the one
// that would end the wait needs that lock first. This file logs both halves of that:
// waits under a lock, and the locks that a goroutine takes on its way to an operation
// that can end a wait.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"unsafe"
)

// A synLastOp is what a goroutine last did with a channel or a WaitGroup.
type synLastOp struct {
	object uintptr
	clock  uint64
	op     uint8
}

// synWaitQuota is how many objects one place may tell of in a period.
const synWaitQuota = 64

// SynchronizedOp comes before an operation of package sync that takes no lock.
func SynchronizedOp(op uint8, object uintptr) {
	synPoint(op, object)
	if op == wire.OpAdd || op == wire.OpDone || op == wire.OpGroupWait {
		synMeet(op, object, op == wire.OpGroupWait)
	}
}

func synSend(c *hchan, block bool)    { synChan(wire.OpSend, c, block) }
func synReceive(c *hchan, block bool) { synChan(wire.OpReceive, c, block) }
func synClose(c *hchan)               { synChan(wire.OpClose, c, true) }

func synChan(op uint8, c *hchan, block bool) {
	point := op
	if !block {
		point++ // OpTrySend or OpTryReceive
	}
	synPoint(point, uintptr(unsafe.Pointer(c)))
	if c != nil && c.timer == nil {
		synMeet(op, uintptr(unsafe.Pointer(c)), block && op != wire.OpClose)
	}
}

func synSelect(cases []scase, sends int, block bool) {
	synPoint(wire.OpSelect, 0)
	for _, c := range cases[sends:] {
		if getg().syn.newest != nil && c.c != nil && synIsTimers(c.c) {
			block = false // It ends by itself.
		}
	}
	for i, c := range cases {
		op := uint8(wire.OpReceive)
		if i < sends {
			op = wire.OpSend
		}
		if c.c != nil && c.c.timer == nil {
			synMeet(op, uintptr(unsafe.Pointer(c.c)), block)
		}
	}
}

// synIsTimers reports whether c is a timer's channel. In a module that is older than
// Go 1.23 such a channel has no link to its timer, and only its type tells.
func synIsTimers(c *hchan) bool {
	return c.timer != nil || c.dataqsiz == 1 && toRType(c.elemtype).string() == "time.Time"
}

// synMeet notes an operation on a channel or a WaitGroup.
func synMeet(op uint8, object uintptr, waits bool) {
	gp, ok := synWatched()
	if !ok || gp != gp.m.curg || synByLibrary() {
		return
	}
	last := gp.syn.noteOp(op, object)
	if gp.syn.newest == nil && gp.syn.recent == nil {
		return
	}
	var ends uint8
	switch {
	case op == wire.OpSend || op == wire.OpClose:
		ends = wire.OpReceive
	case op == wire.OpDone:
		ends = wire.OpGroupWait
	case op == wire.OpReceive && last.op == wire.OpReceive:
		// Only a lock between two receives counts. One before the first is most often
		// how the sender came by the channel.
		ends = wire.OpSend
	}
	mp := acquirem()
	for n, h := 0, gp.syn.held(gp.syn.newest); h != nil && n < synMaxNesting; n, h = n+1, gp.syn.held(h.older) {
		if waits {
			synLogMeeting(gp, wire.Wait, op, object, h)
		}
		if ends != 0 && h.clock > last.clock {
			synLogMeeting(gp, wire.Wake, ends, object, h)
		}
	}
	for n, h := 0, gp.syn.recent; ends != 0 && h != nil && n < synMaxNesting; n, h = n+1, h.older {
		if h.clock > last.clock {
			synLogMeeting(gp, wire.Wake, ends, object, h)
		}
	}
	releasem(mp)
}

// noteOp returns the operation on object that came before this one, if it is remembered.
func (s *synG) noteOp(op uint8, object uintptr) (last synLastOp) {
	slot := &s.lastOps[0]
	for i := range s.lastOps {
		if o := &s.lastOps[i]; o.object == object {
			slot, last = o, *o
			break
		} else if o.clock < slot.clock {
			slot = o
		}
	}
	s.clock++
	*slot = synLastOp{object, s.clock, op}
	return last
}

func synLogMeeting(gp *g, kind uint64, op uint8, object uintptr, h *synHold) {
	if h.flags&wire.Gone != 0 || !h.trace.ask(synIsUsers) {
		return
	}
	place := synMix(h.trace.id(), kind<<8|uint64(op))
	used := synQuota(place)
	if *used >= synWaitQuota {
		return
	}
	id := synIdentity(object)
	key := synMix(synMix(place+gp.goid, id), h.place)
	if synKnows(key) {
		return
	}
	var here synTrace
	here.capture()
	stack := here.logged()
	h.trace.logged()
	synOpenRecord(kind)
	synNumbers(gp.goid, uint64(gp.syn.test))
	if kind == wire.Wait {
		synNumbers(gp.parentGoid, gp.syn.birth)
	} else {
		synNumbers(synBit(gp.syn.own), h.births)
	}
	synNumbers(uint64(op), id, stack)
	h.write()
	synCloseRecord()
	synLearn(key)
	*used++
}
