package prom_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/debughttp"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/google/pprof/profile"
)

// fetchAround asks the debug page for 30 s of the profile, by a fake clock, and calls f
// during them. f runs outside the bubble, since the profile leaves bubbles out.
func fetchAround(t *testing.T, target string, f func()) *profile.Profile {
	begun, done := make(chan struct{}), make(chan struct{})
	go func() { <-begun; f(); close(done) }()
	w := httptest.NewRecorder()
	synctest.Test(t, func(t *testing.T) {
		go func() { synctest.Wait(); close(begun); <-done }()
		debughttp.Handler().ServeHTTP(w, httptest.NewRequest("GET", target, nil))
	})
	p, err := profile.Parse(w.Body)
	if err != nil {
		t.Fatalf("status %d: %v", w.Code, err)
	}
	locktest.Equal(t, "the duration", time.Duration(p.DurationNanos), 30*time.Second)
	return p
}

func holdKeys(keyed *synchronized.Keyed[int], from, to int) {
	for key := from; key < to; key++ {
		keyed.Do(key, runtime.Gosched)
	}
}

func TestSecondsGivesOnlyWhatWasAddedMeanwhile(t *testing.T) {
	// The larger number is more than the profile has room for, so old samples are merged meanwhile.
	for _, keys := range []int{10, 10_000} {
		collect(t, true)
		var keyed synchronized.Keyed[int]
		holdKeys(&keyed, 0, keys)
		p := fetchAround(t, "/?seconds=30", func() { holdKeys(&keyed, keys/2, 2*keys) })
		locktest.Equal(t, "holds", sum(p, holds, ""), int64(keys/2*3))
		locktest.Equal(t, "holds since the start", sum(read(t), holds, ""), int64(keys/2*5))
	}
}

func TestSecondsEndsWithItsRequest(t *testing.T) {
	collect(t, false)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		w, start := httptest.NewRecorder(), time.Now()
		debughttp.Handler().ServeHTTP(w, httptest.NewRequestWithContext(ctx, "GET", "/?format=profile&seconds=30", nil))
		locktest.Equal(t, "the time taken", time.Since(start), time.Second)
		locktest.Equal(t, "the status", w.Code, http.StatusRequestTimeout)
	})
}
