// Package check keeps track of who holds which lock, while Diagnostics.Check is on, and
// reports what could deadlock on another run.
//
// Each way into a lock calls [Checker.Want] before it can block and [Checker.Got] once it
// has the lock; each way out calls a Drop method while it still has the lock. Holds that
// began before the checker did are unknown to it.
//
// None of this may lead the race detector to order the users of unrelated locks. So what
// every call touches is built from package sys, which the detector can't see. The rest is
// said to run aside, which means inside Checker.aside.
package check

import (
	"sync"
	"unique"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/order"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Checker is all that is known since Check was last turned on.
type Checker struct {
	stripes [1 << stripeBits]stripe
	objects [1 << objectBits]sys.Pointer[about]
	// known has the hashes of findings that need no further thought: edges of
	// the graph, and recursive reads. One can lose its place to another.
	known [1 << knownBits]sys.Uint64
	// handing has the hashes of traces whose holds have passed to another goroutine.
	handing [1 << handingBits]sys.Uint64

	mu       sync.Mutex // taken only aside
	graph    *order.Graph[*edge]
	reported map[uint64]int // how often, by signature
	sites    map[unique.Handle[stack.Trace]]uint64
}

const (
	stripeBits  = 6
	objectBits  = 12
	knownBits   = 15
	handingBits = 8
	// maxEdges bounds the graph, and maxReported the memory of reports.
	maxEdges    = 1 << 15
	maxReported = 1 << 12
)

var active sys.Pointer[Checker]

// Active returns the checker, or nil if Check is off.
func Active() *Checker { return active.Load() }

// Start turns Check on, unless it is.
func Start() {
	c := new(Checker)
	c.mu.Lock() // This orders the making before every use.
	c.graph = order.New[*edge](maxEdges)
	c.reported, c.sites = map[uint64]int{}, map[unique.Handle[stack.Trace]]uint64{}
	c.mu.Unlock()
	active.CompareAndSwap(nil, c)
}

// Stop turns Check off, and forgets everything.
func Stop() {
	active.Store(nil)
	tellStop()
}

// aside calls f with c.mu held, and delivers f's report if there is one. Under the race
// detector another goroutine calls f, so that c.mu doesn't order the callers.
func (c *Checker) aside(f func() *report.Report) {
	var found sys.Pointer[report.Report]
	locked := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		found.Store(f())
	}
	if sys.Race {
		var running sys.Latch
		running.Lock()
		go func() {
			locked()
			sys.RaceRelease(unsafe.Pointer(c))
			running.Unlock()
		}()
		running.Lock()
	} else {
		locked()
	}
	if r := found.Load(); r != nil {
		sys.RaceAcquire(unsafe.Pointer(c))
		r.Deliver()
	}
}

func (c *Checker) slot(hash uint64) *sys.Uint64 { return &c.known[sys.Stripe(hash, knownBits)] }

func (c *Checker) knows(hash uint64) bool { return c.slot(hash).Load() == hash }

// mix hashes an ordered pair.
func mix(a, b uint64) uint64 {
	a *= sys.Golden
	a = (a ^ a>>32 ^ b) * sys.Golden
	return (a ^ a>>29) * sys.Golden
}
