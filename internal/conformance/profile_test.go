package conformance_test

import (
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func TestContentionShowsInProfilesAtTheCallSite(t *testing.T) {
	defer runtime.SetMutexProfileFraction(runtime.SetMutexProfileFraction(1))
	runtime.SetBlockProfileRate(1)
	defer runtime.SetBlockProfileRate(0)

	var m synchronized.Monitor
	wait, lock, lockContext, unlock := lineBelow(1), lineBelow(3), lineBelow(4), lineBelow(6)
	waiter := locktest.Go(t, func() { m.Do(func() { m.Wait() }) }).Blocks()
	m.Lock()
	plain := locktest.Go(t, func() { m.Do(func() {}) }).Blocks()
	cancellable := locktest.Go(t, func() { _ = m.DoContext(t.Context(), func() error { return nil }) }).Blocks()
	m.Notify()
	m.Unlock()
	locktest.WaitAll(waiter, plain, cancellable)

	for name, sites := range map[string][]string{"block": {wait, lock, lockContext}, "mutex": {unlock}} {
		var text strings.Builder
		locktest.Is(t, pprof.Lookup(name).WriteTo(&text, 1), nil)
		for _, site := range sites {
			wantText(t, text.String(), site+"\n")
		}
	}
}
