// Package locktest helps tests to put goroutines in a known order without
// sleeping. Only tests import it.
package locktest

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"
)

// hang is how long a test waits for an event before it calls it a hang. No
// test that passes depends on it.
const hang = time.Minute

// Until returns once happened reports true.
func Until(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for start, tries := time.Now(), 0; !happened(); tries++ {
		if time.Since(start) > hang {
			t.Fatalf("still waiting until %s\n\n%s", what, Stacks())
		}
		// A bubble's clock, which has no monotonic reading, could be waiting
		// for the very goroutine that is awaited here.
		if tries < 20 || start == start.Round(0) {
			runtime.Gosched()
		} else {
			time.Sleep(100 * time.Microsecond)
		}
	}
}

// Collected runs the garbage collector until happened reports true.
func Collected(t testing.TB, what string, happened func() bool) {
	t.Helper()
	Until(t, what, func() bool {
		runtime.GC()
		return happened()
	})
}

// Stacks returns those of all goroutines.
func Stacks() string {
	for size := 1 << 14; ; size *= 4 {
		buf := make([]byte, size)
		if n := runtime.Stack(buf, true); n < size {
			return string(buf[:n])
		}
	}
}

// Recovered calls f and returns what it panicked with, or nil.
func Recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

// Panics checks that f panics with an error that wraps want, unless that is
// nil, and whose text has each of the phrases.
func Panics(t testing.TB, want error, f func(), phrases ...string) {
	t.Helper()
	value := Recovered(f)
	err, ok := value.(error)
	if !ok || want != nil && !errors.Is(err, want) {
		t.Errorf("panicked with %v, want an error that wraps %v", value, want)
		return
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the panic %q doesn't mention %q", err, phrase)
		}
	}
}

// Is checks that err matches want, which may be nil.
func Is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

// Equal checks one value.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// Cancelled returns a context that is done already.
func Cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// EndedWithNoError returns a context whose channel is closed, and whose Err is still nil. A
// user's own context is so for a moment, if it sets its error after it closes its channel.
func EndedWithNoError() context.Context { return noError{Cancelled()} }

type noError struct{ context.Context }

func (noError) Err() error { return nil }
