//go:build !explore

package sys

import (
	"sync"
	"unsafe"
)

// A Parker puts one goroutine to sleep. Each Unpark ends exactly one Park, and must come
// after that Park has called its Unlocker. A Parker with no Unpark pending may be reused by
// any goroutine, in any testing/synctest bubble.
type Parker struct {
	kind Cell[ParkKind]

	mu     sync.Mutex // for a NonDurable sleep; locked, except while an Unpark is pending
	cond   sync.Cond  // for a Durable sleep
	unlock Unlocker   // what cond.Wait lets go of

	wakeup Cell[chan struct{}] // for a Cancellable sleep
	spare  chan struct{}       // belongs to no bubble, and so can be kept
}

// Prepare chooses how the calling goroutine will sleep.
func (p *Parker) Prepare(kind ParkKind) {
	if p.cond.L == nil {
		p.cond.L = (*condLocker)(p)
		hide()
		p.mu.Lock()
		show()
	}
	p.kind.Set(kind)
	if kind != Cancellable {
		return
	}
	if InBubble() {
		p.wakeup.Set(make(chan struct{}, 1))
	} else {
		if p.spare == nil {
			p.spare = make(chan struct{}, 1)
		}
		p.wakeup.Set(p.spare)
	}
	// The race detector counts a send as a read of the channel, and can't be
	// told otherwise, so the sender must come after the channel's making.
	RaceRelease(unsafe.Pointer(p))
}

// Park unlocks u and sleeps until Unpark. A Cancellable sleep also ends when
// done is closed; Park then reports false, and an Unpark stays pending.
//
// The race detector must see a durable sleep begin, for the edge that
// synctest.Wait takes from it. Hiding Unpark is enough to keep other edges out.
func (p *Parker) Park(u Unlocker, done <-chan struct{}) (unparked bool) {
	switch p.kind.Get() {
	case NonDurable:
		u.Unlock()
		hide()
		p.mu.Lock()
		show()
	case Durable:
		p.unlock = u
		p.cond.Wait()
	case Cancellable:
		u.Unlock()
		return p.await(done)
	}
	return true
}

// await is a Cancellable sleep. It is a separate function so that the other kinds don't pay
// for its stack frame.
//
//go:noinline
func (p *Parker) await(done <-chan struct{}) (unparked bool) {
	select {
	case <-p.wakeup.Get():
		return true
	case <-done:
		return false
	}
}

// AbsorbUnpark takes the Unpark that is pending, or on its way, after a cancelled Park.
func (p *Parker) AbsorbUnpark() {
	hide()
	<-p.wakeup.Get()
	show()
}

// Unpark ends the sleep.
func (p *Parker) Unpark() {
	kind := p.kind.Get()
	if kind == Cancellable {
		RaceAcquire(unsafe.Pointer(p))
	}
	hide()
	switch kind {
	case NonDurable:
		p.mu.Unlock()
	case Durable:
		p.cond.Signal()
	case Cancellable:
		p.wakeup.Get() <- struct{}{}
	}
	show()
}

// Closed reports whether done, which may be nil, has been closed.
func Closed(done <-chan struct{}) bool {
	hide()
	defer show()
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// condLocker lets sync.Cond take its place in line before the Unlock.
type condLocker Parker

func (*condLocker) Lock() {}

func (c *condLocker) Unlock() {
	u := c.unlock
	c.unlock = nil
	u.Unlock()
}
