//go:build !explore && !race

package sys

import "sync"

// A semaphore lets one goroutine sleep until another posts it, in a way that is not durable in
// a testing/synctest bubble. It is read-locked, except while a post is pending.
//
// A sync.Mutex would be simpler, but it spins before it sleeps. On a busy lock the next
// release comes within that spin, so a defeated waiter would never leave its processor.
type semaphore struct{ rw sync.RWMutex }

func (s *semaphore) init() { s.rw.RLock() }
func (s *semaphore) post() { s.rw.RUnlock() }

// wait is small enough to inline, which spares the sleeper a frame. rearm must follow it.
func (s *semaphore) wait() { s.rw.Lock() }

func (s *semaphore) rearm() {
	s.rw.Unlock()
	s.rw.RLock()
}
