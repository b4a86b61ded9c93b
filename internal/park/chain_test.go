//go:build !explore

package park

import (
	"context"
	"testing"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Only the first waiter relays, so the third wakes only if the chain is given up.
func TestALateChainIsWokenAtOnce(t *testing.T) {
	var l line
	var plain context.Context
	var waiters [3]Waiter
	var calls []*locktest.Call
	for i := range waiters {
		w := &waiters[i]
		calls = append(calls, locktest.Go(t, func() {
			w.Prepare(plain, sys.NonDurable)
			l.join(w)
			w.Sleep(nil, nil)
			if i == 0 {
				w.Relay()
			}
		}).Blocks())
	}
	l.Lock()
	l.Wake(&waiters[0])
	l.WakeAfter(&waiters[1], &waiters[0])
	l.WakeAfter(&waiters[2], &waiters[1])
	waiters[0].due.Set(sys.Now())
	l.Unlock()
	locktest.WaitAll(calls...)
}
