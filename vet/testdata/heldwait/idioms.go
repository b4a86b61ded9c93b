package heldwait

import (
	"context"
	"io"
	"net"
	"runtime"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized/vet/testdata/heldwait/parts"
)

// A Carpark's channel is a semaphore. A Layby's user needs the lock only before it has a permit.
type (
	Carpark struct {
		mu     sync.Mutex
		spaces chan struct{}
	}
	Layby struct {
		mu     sync.Mutex
		spaces chan struct{}
	}
)

func NewCarpark(n int) *Carpark { return &Carpark{spaces: make(chan struct{}, n)} }
func (c *Carpark) Release()     { c.mu.Lock(); <-c.spaces; c.mu.Unlock() }

func (c *Carpark) Acquire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spaces <- struct{}{} // want `c.mu is held during the send on c.spaces`
}

func NewLayby(n int) *Layby { return &Layby{spaces: make(chan struct{}, n)} }
func (l *Layby) Rest()      { l.mu.Lock(); l.mu.Unlock(); l.spaces <- struct{}{}; <-l.spaces }
func (l *Layby) Sweep()     { l.mu.Lock(); l.spaces <- struct{}{}; l.mu.Unlock(); <-l.spaces }

// A Roster's iterator holds the lock for a loop that needs it.
type Roster struct {
	mu    sync.Mutex
	names map[string]bool
}

func (r *Roster) Names() <-chan string {
	names := make(chan string)
	go func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		defer close(names)
		for name := range r.names {
			names <- name // want `r.mu is held during the send on names`
		}
	}()
	return names
}

func (r *Roster) Strike(name string) { r.mu.Lock(); delete(r.names, name); r.mu.Unlock() }

func (r *Roster) Clear() {
	for name := range r.Names() {
		r.Strike(name)
	}
}

// A Radio listens in three ways that only Close would end. Query waits for its own answer.
type Radio struct {
	tuned, aired, wired, asked sync.Mutex
	bulletins                  chan string
	air                        net.PacketConn
	wire, desk                 io.ReadWriteCloser
}

func (r *Radio) Feed(bulletin string) { r.bulletins <- bulletin }
func (r *Radio) ReadAir()             { r.aired.Lock(); r.air.ReadFrom(nil); r.aired.Unlock() }
func (r *Radio) ReadWire()            { r.wired.Lock(); r.wire.Read(nil); r.wired.Unlock() }
func (r *Radio) Query()               { r.asked.Lock(); r.desk.Read(nil); r.asked.Unlock() }
func (r *Radio) CloseDesk()           { r.asked.Lock(); r.desk.Close(); r.asked.Unlock() }
func (r *Radio) CloseAir()            { r.aired.Lock(); r.air.Close(); r.aired.Unlock() }  // want `r.aired is needed before the connection is closed`
func (r *Radio) CloseWire()           { r.wired.Lock(); r.wire.Close(); r.wired.Unlock() } // want `r.wired is needed before the connection is closed`
func (r *Radio) Close()               { r.tuned.Lock(); close(r.bulletins); r.tuned.Unlock() }

func (r *Radio) Next() string {
	r.tuned.Lock()
	defer r.tuned.Unlock()
	return <-r.bulletins // want `r.tuned is held during the receive from r.bulletins`
}

// A Kettle is polled without a Sleep.
type Kettle struct {
	mu  sync.Mutex
	hot bool
}

func (k *Kettle) Boil() { k.mu.Lock(); k.hot = true; k.mu.Unlock() }

func (k *Kettle) Stare() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for !k.hot {
		runtime.Gosched() // want `k.mu is held while this loop waits for k.hot`
	}
}

func (k *Kettle) Glance(ctx context.Context, ticks <-chan time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks: // want `k.mu is held while this loop waits for k.hot`
			if k.hot {
				return
			}
		}
	}
}

// A Vineyard's goroutine is asked to stop by way of a helper that polls.
type Vineyard struct {
	mu   sync.Mutex
	halt chan bool
}

func (v *Vineyard) halted() bool {
	select {
	case <-v.halt:
		return true
	default:
		return false
	}
}

func (v *Vineyard) Tend() {
	v.halt = make(chan bool)
	go func() {
		for !v.halted() {
			v.mu.Lock()
			v.mu.Unlock()
		}
	}()
}

func (v *Vineyard) Halt() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.halt <- true // want `v.mu is held during the send on v.halt`
}

// An Orchard's groups are filled by another package, and one is waited for on a goroutine.
type Orchard struct {
	mu              sync.Mutex
	pickers, mowers sync.WaitGroup
	pruners         parts.Gang
}

func (o *Orchard) pick()  { o.mu.Lock(); o.mu.Unlock() }
func (o *Orchard) prune() { o.mu.Lock(); o.mu.Unlock() }
func (o *Orchard) mow()   { o.mu.Lock(); o.mu.Unlock() }
func (o *Orchard) Hire() {
	parts.Spawn(&o.pickers, o.pick)
	o.pruners.Hire(o.prune)
	o.mowers.Go(o.mow)
}

func (o *Orchard) Dismiss(ctx context.Context) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pickers.Wait() // want `o.mu is held during o.pickers.Wait`
	o.pruners.Wait() // want `o.mu is held during o.pruners.Wait`
	gone := make(chan struct{})
	go func() { o.mowers.Wait(); close(gone) }()
	select {
	case <-gone: // want `o.mu is held during the receive from gone`
	case <-ctx.Done():
	}
}

// An Abbey waits for another package's goroutine, which calls it back.
type Abbey struct {
	mu, other sync.Mutex
	bell      *parts.Ringer
}

func NewAbbey() *Abbey {
	a := new(Abbey)
	a.bell = parts.NewRinger(a)
	return a
}

func (a *Abbey) Hear() { a.mu.Lock(); a.mu.Unlock() }
func (a *Abbey) Doze() { a.other.Lock(); a.bell.Pull(); a.other.Unlock() }
func (a *Abbey) Peek() { a.mu.Lock(); a.bell.Nudge(); a.mu.Unlock() }

func (a *Abbey) Toll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.bell.Pull() // want `a.mu is held during Pull -> its wait for a goroutine that calls r.hearer.Hear -> a.mu.Lock, but`
}

// A Loom's buffer is made for all that is sent.
type Loom struct {
	mu      sync.Mutex
	threads chan int
}

func NewLoom(warp, weft int) *Loom {
	l := &Loom{threads: make(chan int, warp*weft)}
	go func() {
		for range l.threads {
			l.mu.Lock()
			l.mu.Unlock()
		}
	}()
	return l
}

func (l *Loom) Snap() { l.mu.Lock(); l.threads <- 1; l.mu.Unlock() }
