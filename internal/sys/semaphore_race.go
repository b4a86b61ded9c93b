//go:build !explore && race

package sys

import "sync"

// A semaphore is as in semaphore.go, but is locked except while a post is pending. Each call
// of a sync.RWMutex tells the race detector of a read, which can't be hidden.
type semaphore struct{ mu sync.Mutex }

func (s *semaphore) init()  { s.mu.Lock() }
func (s *semaphore) post()  { s.mu.Unlock() }
func (s *semaphore) wait()  { s.mu.Lock() }
func (s *semaphore) rearm() {}
