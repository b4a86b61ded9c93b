package clustercontext

import (
	"context"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
)

func work(context.Context, *cluster.Hold) error { return nil }

type Service struct{ locks *cluster.Locks }

func (s *Service) bump(ctx context.Context, name string) {
	s.locks.Do(ctx, "count/"+name, work) // want `a new goroutine locks "count/" \+ name with the context that already holds it`
}

func (s *Service) Faults(ctx context.Context, key string) {
	s.locks.Do(ctx, key, func(ctx context.Context, h *cluster.Hold) error {
		go s.locks.Do(ctx, key, work) // want `a new goroutine locks key`
		var wg sync.WaitGroup
		wg.Go(func() {
			short, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			s.locks.TryDo(short, key, work)                      // want `a new goroutine locks key`
			s.locks.DoAll(h.Context(), []string{"a", key}, work) // want `a new goroutine locks key`
		})
		return nil
	})
	s.locks.DoSet(ctx, []string{"count/" + key}, nil, func(ctx context.Context, _ *cluster.Hold) error {
		go s.bump(ctx, key)
		return nil
	})
}

func Acquired(ctx context.Context, l *cluster.Locks) {
	h, _ := l.Acquire(ctx, "a")
	defer h.Release()
	go l.Do(h.Context(), "a", work) // want `a new goroutine locks "a"`
	go l.Do(ctx, "a", work)
}

func Clean(outer context.Context, l, other *cluster.Locks) {
	l.Do(outer, "a", func(ctx context.Context, _ *cluster.Hold) error {
		go l.Do(ctx, "b", work)
		go l.Do(outer, "a", work)
		go other.Do(ctx, "a", work)
		go func() {
			ctx := context.Background()
			l.Do(ctx, "a", work)
		}()
		return l.Do(ctx, "a", work)
	})
	l.RDo(outer, "a", func(ctx context.Context, _ *cluster.Hold) error {
		go l.RDo(ctx, "a", work)
		return nil
	})
}
