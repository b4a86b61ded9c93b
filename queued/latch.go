package queued

import "context"

// A Latch opens for good once it has been counted down to zero, like Java's
// CountDownLatch. The zero value is open.
type Latch struct {
	counted Synchronizer
	count   int64
}

// NewLatch returns a latch that opens after n calls of CountDown. It panics if
// n is negative.
func NewLatch(n int64) *Latch { return &Latch{count: count("NewLatch", n)} }

// CountDown lowers the count, unless it is zero. It happens before any Wait
// that it ends.
func (l *Latch) CountDown() {
	opens := false
	l.counted.Release(func(n int64) (int64, bool) {
		opens = n+1 == l.count
		return n + 1, n < l.count
	})
	if opens {
		l.counted.admitAll()
	}
}

// Count returns how many calls of CountDown are still needed.
func (l *Latch) Count() int64 { return l.count - l.counted.State() }

// Wait waits until the latch is open.
func (l *Latch) Wait() { _ = l.WaitContext(context.Background()) }

// WaitContext is [Latch.Wait], but returns ctx.Err() if ctx is done already or
// ends first.
func (l *Latch) WaitContext(ctx context.Context) error {
	return l.counted.AcquireShared(ctx, func(n int64) (int64, bool) { return n, n == l.count })
}
