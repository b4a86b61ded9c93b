package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// The etcd client sends requests to its members in turn, and goes on sending to one
// that is frozen: gRPC notices a silent connection only through keep-alives, which
// are off by default and never come less than 10 s apart. So a request that has no
// answer soon is hedged: it is sent again, most likely to another member. The first
// attempt is left to run, since etcd may only be slow.

// A pace gives the pause before each further attempt at a request, from 0 up.
type pace func(n int) time.Duration

// backoff is the pace of most requests. It slows down, to spare an etcd that is busy.
func (c *config) backoff() pace { return slowing(c.hedgeAfter, max(c.hedgeAfter, c.patience()/2)) }

// slowing returns a pace whose pauses grow by half each time, from first to longest.
func slowing(first, longest time.Duration) pace {
	return func(n int) time.Duration {
		pause := first
		for ; n > 0 && pause < longest; n-- {
			pause += pause / 2
		}
		return min(pause, longest)
	}
}

// request makes attempts until etcd answers or refuses one, or ctx ends. They may
// overlap each other, and outlast the call.
func request[T any](ctx context.Context, c *config, attempt func(context.Context) (T, error)) (T, error) {
	resp, _, err := hedge(ctx, c, c.backoff(), attempt)
	return resp, err
}

// hedge is request at a given pace. It also reports whether another attempt than the
// one that it returns may have been carried out, or may yet be.
func hedge[T any](ctx context.Context, c *config, pause pace, attempt func(context.Context) (T, error)) (resp T, repeated bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &attempts[T]{attempt: attempt, cancel: cancel}
	life := 4 * c.patience() // Each further attempt ends after this, so that they don't pile up.
	further := time.AfterFunc(pause(0), func() {
		for n := 1; ctx.Err() == nil; n++ {
			go func() {
				ctx, cancel := context.WithTimeout(ctx, life)
				defer cancel()
				a.try(ctx)
			}()
			// Requests that kept in step could each meet the same member every time.
			d := pause(n)
			sleep(ctx, d-rand.N(d/4))
		}
	})
	defer further.Stop()

	// An attempt that fails is repeated here, since the client itself doesn't repeat
	// a write that may have been carried out.
	a.try(ctx)
	for sleep(ctx, retryPause) {
		a.try(ctx)
	}
	return a.outcome()
}

// attempts is the state that the attempts at one request share. The first answer or refusal
// settles the request.
type attempts[T any] struct {
	attempt func(context.Context) (T, error)
	cancel  context.CancelFunc // ends them all

	mu        sync.Mutex
	effective int // how many have begun, and aren't known to have had no effect
	settled   bool
	resp      T
	err       error
}

func (a *attempts[T]) try(ctx context.Context) {
	if !a.begin() {
		return
	}
	resp, err := a.attempt(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.settled:
		return
	case err == nil:
		a.settled = true
	case isRefusal(err):
		a.settled, err = true, fmt.Errorf("cluster: etcd refused: %w", err)
	case isPutOff(err):
		a.effective--
	}
	a.resp, a.err = resp, err
	if a.settled {
		a.cancel()
	}
}

// begin counts an attempt, unless the request is settled.
func (a *attempts[T]) begin() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.settled {
		a.effective++
	}
	return !a.settled
}

// outcome settles the request with the last failure, unless it is settled already.
func (a *attempts[T]) outcome() (resp T, repeated bool, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settled = true
	return a.resp, a.effective > 1, a.err
}
