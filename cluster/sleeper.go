package cluster

import (
	"context"
	"time"

	"github.com/go-synchronized/synchronized/internal/clusterstats"
)

// showAfter is how long a caller sleeps before the library's diagnostics see it.
// It drops out of their sight whenever the holder changes, and then stays out twice
// as long as before, up to maxUnseen. So a long line that moves costs few wake-ups.
const (
	showAfter = 50 * time.Millisecond
	maxUnseen = 3 * time.Second
)

// A sleeper is a call that may have to wait for a key. All of its sleeps count as one wait.
type sleeper struct {
	bell   *bell
	unseen time.Duration          // how long its next sleep is hidden from diagnostics
	stats  *clusterstats.Counters // nil if its wait isn't counted
	since  time.Time              // when it first slept, if it has
}

func newSleeper(stats *clusterstats.Counters) sleeper {
	return sleeper{bell: newBell(), unseen: showAfter, stats: stats}
}

// sleep waits until w's bell rings or ctx ends. It spends a long sleep in inSight,
// which is there only for dumps and reports, and so may return at any time.
func (w *sleeper) sleep(ctx context.Context, inSight func(context.Context)) error {
	if w.stats != nil && w.since.IsZero() {
		w.since = time.Now()
		w.stats.BeginWait()
	}
	for {
		select {
		case <-w.bell.rung:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(w.unseen):
			w.unseen = min(2*w.unseen, maxUnseen)
			untilRung, cancel := w.bell.context(ctx)
			inSight(untilRung)
			cancel()
		}
	}
}

// finish counts w's wait, if it had one, as having ended with err.
func (w *sleeper) finish(err error) {
	if !w.since.IsZero() {
		w.stats.EndWait(time.Since(w.since), err != nil)
	}
}
