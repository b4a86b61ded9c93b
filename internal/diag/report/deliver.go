package report

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

var handler atomic.Pointer[func(*Report)]

// Tap, if set while the program starts, sees each report before any handler
// does. It returns true if the report has been shown and need not be printed.
var Tap func(*Report) (shown bool)

// Withdraw, if set along with Tap, hears of reports that turn out to rest on a
// hold that was passed to another goroutine.
var Withdraw func(serial uint64)

// Export, which the root package sets, stores r in target if that points to a
// report as users know it, and reports whether it did.
var Export func(r *Report, target any) bool

// Handle sends reports to f, or if that is nil to standard error, until restore
// is called.
func Handle(f func(*Report)) (restore func()) {
	old := handler.Swap(&f)
	return func() { handler.Store(old) }
}

// Deliver hands r to the handler, on a goroutine that holds no lock. It waits
// for that only so long, since the handler may want a lock that the caller holds.
func (r *Report) Deliver() {
	r.count()
	shown := Tap != nil && Tap(r)
	if r.Repeat {
		return
	}
	f := handler.Load()
	if f == nil || *f == nil {
		if !shown {
			_, _ = os.Stderr.WriteString(r.String() + "\n")
		}
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		(*f)(r)
	}()
	if sys.InBubble() {
		// A bubble's clock stands still while the handler waits for a lock.
		for i := 0; i < 1<<21 && !closed(done); i++ {
			sys.Yield()
		}
		return
	}
	patience := time.NewTimer(time.Second)
	defer patience.Stop()
	select {
	case <-done:
	case <-patience.C:
	}
}

// closed is sys.Closed, but also tells the race detector that the caller comes after the
// closing.
func closed(done <-chan struct{}) bool {
	if !sys.Closed(done) {
		return false
	}
	<-done
	return true
}
