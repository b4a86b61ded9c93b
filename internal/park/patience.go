package park

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// Newcomers may overtake the first waiter in a line until it is starving. The
// counts are for a clock that stands still, as a testing/synctest bubble's does.
const (
	patience   = time.Millisecond / 2
	maxDefeats = 16
	maxReviews = 256
)

// NoteDefeat records that the waiter, which began to wait at since, has woken
// to find itself overtaken.
func (t *Ticket) NoteDefeat(since time.Duration) {
	t.defeats.Set(t.defeats.Get() + 1)
	if t.defeats.Get() > maxDefeats || sys.Now()-since >= patience {
		t.Starving.Set(true)
	}
}

// NoteOvertaken records that a newcomer is passing the waiter, which has been
// woken. It is what saves a waiter that can't get a processor, because the
// newcomer has it.
func (t *Ticket) NoteOvertaken() {
	now, reviews := sys.Now(), t.Reviews.Get()
	if reviews == 0 {
		t.reviewed.Set(now)
	}
	t.Reviews.Set(reviews + 1)
	if now-t.reviewed.Get() >= patience || reviews >= maxReviews {
		t.Starving.Set(true)
	}
}
