package unreleased

import (
	"os"
	"sync"
	"time"
)

type Index struct {
	mu    sync.RWMutex
	names map[string]int
	turn  chan bool
}

func (x *Index) Clear() { x.mu.Lock(); clear(x.names); x.mu.Unlock() }

// Learn releases only for a name that is new.
func (x *Index) Learn(names []string) {
	for _, name := range names {
		x.mu.RLock()
		if _, known := x.names[name]; !known {
			x.mu.RUnlock()
		}
	}
} // want `can return with x.mu still held`

// Queue's loop ends only on the turn that keeps the lock.
func (x *Index) Queue() {
	ready := false
	for !ready {
		x.mu.Lock()
		select {
		case <-x.turn:
			ready = true
		default:
			x.mu.Unlock()
		}
	}
	x.mu.Unlock()
}

// Both of Visit's branches go by one test.
func (x *Index) Visit(names []string) {
	for _, name := range names {
		if name != "" {
			x.mu.RLock()
		}
		if name != "" {
			x.mu.RUnlock()
		}
	}
}

func (x *Index) Refresh() {
	x.mu.Lock() // want `x.mu is held for ever, since the loop that follows never ends`
	defer x.mu.Unlock()
	for {
		time.Sleep(time.Minute)
	}
}

func (x *Index) Sweep() {
	x.mu.Lock()
	for {
		x.mu.Unlock()
		time.Sleep(time.Minute)
		x.mu.Lock()
	}
}

func (x *Index) Save() {
	func() {
		x.mu.Lock() // want `x.mu is locked and never released`
		clear(x.names)
	}()
}

// Its name suggests a hand-over, but no caller takes one.
func (x *Index) setWithLockCheck(name string) int {
	x.mu.Lock()
	if name == "" {
		return 0 // want `returns with x.mu still held`
	}
	x.names[name]++
	x.mu.Unlock()
	return 1
}

func (x *Index) Set(name string) int { return x.setWithLockCheck(name) }

// A Daemon's lock only keeps a second run out, and a Teller's is given up by its Cond.
type Daemon struct{ running sync.Mutex }

func (d *Daemon) Run() {
	d.running.Lock()
	defer d.running.Unlock()
	for {
		time.Sleep(time.Minute)
	}
}

type Teller struct {
	mu   sync.Mutex
	bell *sync.Cond
}

func (t *Teller) Ring() { t.mu.Lock(); t.bell.Signal(); t.mu.Unlock() }

func (t *Teller) Serve() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		t.bell.Wait()
	}
}

// Quit's loop ends, and so does the program.
func (x *Index) Quit(hooks []func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for {
		if len(hooks) == 0 {
			os.Exit(0)
		}
		hooks[0]()
		hooks = hooks[1:]
	}
}

// Count's flag stands for its first test.
func (x *Index) Count(n int) {
	many := n > 1
	if n > 1 {
		x.mu.Lock()
	}
	x.names["count"] = n
	if many {
		x.mu.Unlock()
	}
}
