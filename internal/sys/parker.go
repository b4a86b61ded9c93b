//go:build !explore

package sys

import (
	"sync"
	"unsafe"
)

// A Parker puts one goroutine to sleep. Each Unpark ends exactly one Park, and must come
// after that Park has called Unlock. A Parker with no Unpark pending may be reused by
// any goroutine, in any testing/synctest bubble.
type Parker struct {
	kind Cell[ParkKind]

	sema semaphore // for a NonDurable sleep
	cond sync.Cond // for a Durable sleep; its L is what every kind of sleep unlocks

	wakeup Cell[chan struct{}] // for a Cancellable sleep
	spare  chan struct{}       // belongs to no bubble, and so can be kept

	couriers *couriers // made by the first Relay that needs them
}

// Prepare chooses how the calling goroutine will sleep. Park unlocks l, which must be the
// same at every call. Its Lock must do nothing, since only a Durable sleep calls that.
func (p *Parker) Prepare(kind ParkKind, l sync.Locker) {
	if p.cond.L == nil {
		p.cond.L = l
		hide()
		p.sema.init()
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

// Park calls Unlock and sleeps until Unpark. A Cancellable sleep also ends when
// done is closed; Park then reports false, and an Unpark stays pending.
//
// The race detector must see a durable sleep begin, for the edge that
// synctest.Wait takes from it. Hiding Unpark is enough to keep other edges out.
func (p *Parker) Park(done <-chan struct{}) (unparked bool) {
	switch p.kind.Get() {
	case NonDurable:
		p.Depart()
		p.ParkPlainly()
		p.Rearm()
	case Durable:
		p.ParkDurably()
	case Cancellable:
		p.Depart()
		return p.await(done)
	}
	return true
}

// ParkDurably is Park for a Durable parker. It inlines, and that matters: a processor
// mispredicts each return that follows a switch of goroutines.
func (p *Parker) ParkDurably() { p.cond.Wait() }

// Depart is the first of the three steps of a NonDurable Park.
func (p *Parker) Depart() { p.cond.L.Unlock() }

// ParkPlainly is the second. It inlines, so that it adds no frame to a sleeper's stack.
func (p *Parker) ParkPlainly() {
	hide()
	p.sema.wait()
	show()
}

// Rearm is the third.
func (p *Parker) Rearm() {
	hide()
	p.sema.rearm()
	show()
}

// Kind returns what Prepare chose last.
func (p *Parker) Kind() ParkKind { return p.kind.Get() }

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
		p.sema.post()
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
