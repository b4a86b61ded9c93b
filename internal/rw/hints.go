package rw

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// hints are what is guessed of the locks at some addresses.
type hints struct {
	// collisions counts the sampled reads that have found another core at work on the word. A
	// writer that meets readers starts the count again.
	collisions sys.Hint
	woken      sys.Hint // the readers that were admitted last, and have yet to run
	// slowAt is when a writer last waited for slowCrowd behind readers that had yet to run, or 0.
	slowAt sys.Hint
}

const hintBits = 8

var allHints [1 << hintBits]hints

func (c *core) hints() *hints { return &allHints[sys.Stripe(sys.Mix(c.Address()), hintBits)] }

// Every reader that has been admitted must run before the next writer can. If a crowd of them
// takes slowCrowd, other goroutines are probably using whole time slices. So for slowLasts after
// that, crowds are woken in chains: see chain.go in package park.
const slowCrowd, slowLasts = 5 * time.Millisecond, time.Second

// noteDrained records that a writer has slept from since until the readers had left. unwoken of
// them had yet to run at first.
func (h *hints) noteDrained(unwoken int64, since time.Duration) {
	h.woken.Set(0) // Readers that woke together may have lost some of their counts.
	if unwoken > int64(sys.Processors()) {
		if waited := sys.Since(since); waited >= slowCrowd {
			h.slowAt.Set(int64(since + waited))
		}
	}
}

// wake wakes and empties the line of readers, at once or in one chain for each processor.
func (h *hints) wake(latch *park.Latch, line *park.List) {
	h.woken.Set(int64(line.Len()))
	length := (line.Len()-1)/sys.Processors() + 1
	if slowAt := time.Duration(h.slowAt.Get()); length > 1 && (slowAt == 0 || (sys.Now()-slowAt).Abs() >= slowLasts) {
		length = 1
	}
	var leader *park.Waiter
	for i := 0; line.Len() > 0; i++ {
		if i%length == 0 {
			leader = nil
		}
		w := line.Front()
		leader = latch.WakeAfter(w, leader)
		watch.Of(w).Quit(true)
	}
}

// SeemSlow has readers woken in chains for a while. It is for tests.
func (c *core) SeemSlow() { c.hints().slowAt.Set(int64(sys.Now())) }
