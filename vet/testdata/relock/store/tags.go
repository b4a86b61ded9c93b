package store

import (
	"iter"
	"sync"
)

type Tags struct {
	mu   sync.Mutex
	tags map[string]bool
}

func (t *Tags) Drop(tag string) { t.mu.Lock(); delete(t.tags, tag); t.mu.Unlock() }

func (t *Tags) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		t.mu.Lock()
		defer t.mu.Unlock()
		for tag := range t.tags {
			if !yield(tag) {
				return
			}
		}
	}
}

func quietly(try func() error) func() bool { return func() bool { return try() == nil } }

func Retry(try func() error, pause interface{ Pause() }) error {
	for succeeds := quietly(try); !succeeds(); {
		pause.Pause()
	}
	return nil
}

func RetryLater(try func() error) { go try() }
