// Cache loads each key once, however many goroutines ask for it together, while
// different keys load in parallel.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-synchronized/synchronized"
)

type cache[K comparable, V any] struct {
	load    func(context.Context, K) (V, error)
	loading synchronized.Keyed[K]

	mu     synchronized.RWMutex
	values map[K]V // guarded by mu
}

func newCache[K comparable, V any](load func(context.Context, K) (V, error)) *cache[K, V] {
	return &cache[K, V]{load: load, values: map[K]V{}}
}

func (c *cache[K, V]) cached(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	v, ok := c.values[key]
	return v, ok
}

// get returns the value for key. A load that fails isn't cached: the next
// caller in line tries again.
func (c *cache[K, V]) get(ctx context.Context, key K) (V, error) {
	v, ok := c.cached(key)
	if ok {
		return v, nil
	}
	err := c.loading.DoContext(ctx, key, func() (err error) {
		v, ok = c.cached(key)
		if ok {
			return nil // It was loaded while we waited.
		}
		v, err = c.load(ctx, key)
		if err == nil {
			c.mu.Do(func() { c.values[key] = v })
		}
		return err
	})
	return v, err
}

func main() {
	var loads atomic.Int32
	c := newCache(func(_ context.Context, key string) (string, error) {
		loads.Add(1)
		time.Sleep(50 * time.Millisecond) // A slow database.
		return strings.ToUpper(key), nil
	})

	const requests = 300
	keys := []string{"alpha", "beta", "gamma"}
	var wg sync.WaitGroup
	for i := range requests {
		wg.Go(func() {
			if _, err := c.get(context.Background(), keys[i%len(keys)]); err != nil {
				log.Fatal(err)
			}
		})
	}
	wg.Wait()
	fmt.Printf("%d requests, %d loads, %d key locks left\n", requests, loads.Load(), c.loading.Len())
}
