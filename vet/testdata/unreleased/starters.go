package unreleased

import (
	"strconv"
	"sync"
)

// A goroutine's starter can't release for it, whatever else it does with that lock.
var tapeMu sync.Mutex

func Record() {
	tapeMu.Lock()
	tapeMu.Unlock()
	go rewind()
}

func rewind() {
	tapeMu.Lock() // want `tapeMu is locked and never released`
	println("rewound")
}

// A Reel's users may unlock it, but none would after an error.
type Reel struct {
	mu     sync.Mutex
	frames int
}

func (r *Reel) Lock()   { r.mu.Lock() }
func (r *Reel) Unlock() { r.mu.Unlock() }

func (r *Reel) Cut(text string) (n int, err error) {
	r.Lock()
	n, err = strconv.Atoi(text)
	if err != nil {
		return // want `returns with r.mu still held`
	}
	r.frames -= n
	r.Unlock()
	return
}

// A Spool's lock goes to the goroutine that unwinds it.
type Spool struct {
	mu      sync.Mutex
	tangled bool
}

func (s *Spool) Unwind() <-chan int {
	out := make(chan int)
	s.mu.Lock()
	if s.tangled {
		close(out)
		return out // want `returns with s.mu still held`
	}
	go func() {
		defer s.mu.Unlock()
		close(out)
	}()
	return out
}
