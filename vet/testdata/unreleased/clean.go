package unreleased

import (
	"context"
	"errors"
	"log"
	"sync"

	"github.com/go-synchronized/synchronized"
)

type Client struct {
	mu   synchronized.Mutex
	rw   sync.RWMutex
	next *Client
	bad  bool
}

func (c *Client) EveryPath(kind int) {
	c.mu.Lock()
	switch kind {
	case 0:
		c.mu.Unlock()
		return
	case 1:
		panic("no return")
	case 2:
		log.Fatal("no return")
	case 3:
		defer c.mu.Unlock()
	}
}

func (c *Client) Correlated(lock bool) {
	if lock {
		c.mu.Lock()
	}
	if lock {
		c.mu.Unlock()
	}
}

func (c *Client) Flag() {
	c.mu.Lock()
	held := true
	defer func() {
		if held {
			c.mu.Unlock()
		}
	}()
	if c.bad {
		return
	}
	held = false
	c.mu.Unlock()
}

func (c *Client) Outcomes(ctx context.Context) error {
	if c.bad || !c.mu.TryLock() {
		return nil
	}
	c.mu.Unlock()
	err := c.mu.LockContext(ctx)
	if errors.Is(err, context.Canceled) {
		return err
	}
	c.mu.Unlock()
	return nil
}

func (c *Client) Upgrade() {
	c.rw.RLock()
	if c.bad {
		c.rw.RUnlock()
		c.rw.Lock()
		defer c.rw.Unlock()
		return
	}
	c.rw.RUnlock()
}

func (c *Client) Pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bad {
		c.mu.Unlock()
		defer c.mu.Lock()
		return
	}
}

func (c *Client) Open() (func(), error) {
	c.mu.Lock()
	if c.bad {
		c.mu.Unlock()
		return nil, errBad
	}
	return c.mu.Unlock, nil
}

// Begin starts a transaction. On success c.mu is held.
func (c *Client) Begin() error {
	c.mu.Lock()
	if c.bad {
		c.mu.Unlock()
		return errBad
	}
	return nil
}

func (c *Client) HandOverHand() {
	c.mu.Lock()
	for c.next != nil {
		next := c.next
		next.mu.Lock()
		c.mu.Unlock()
		c = next
	}
	c.mu.Unlock()
}

func (c *Client) Silenced() {
	c.rw.Lock()
	if c.bad {
		return //synchronized:ignore nobody may use a bad client again
	}
	c.rw.Unlock()
}

// A Tx is locked by one method and unlocked by another.
type Tx struct {
	mu  sync.Mutex
	bad bool
}

func (t *Tx) Start() bool {
	t.mu.Lock()
	if t.bad {
		t.mu.Unlock()
		return false
	}
	return true
}

func (t *Tx) Commit() { t.mu.Unlock() }

type Job struct {
	mu  sync.Mutex
	bad bool
}

func (j *Job) finish() { j.mu.Unlock() }

func (j *Job) Run(now bool) {
	j.mu.Lock()
	if j.bad {
		j.mu.Unlock()
		return
	}
	if now {
		j.finish()
		return
	}
	go j.finish()
}

func (c *Client) Unreachable(log interface{ Fatalf(string, ...any) }) {
	c.rw.RLock()
	if false {
		return
	}
	if c.bad {
		log.Fatalf("no return")
		return
	}
	c.rw.RUnlock()
}

func Passed(keys *synchronized.Keyed[int], later func(func()), now bool) {
	release, ok := keys.TryAcquire(1)
	switch {
	case !ok:
		return
	case now:
		release()
		return
	}
	later(release)
}

// No other path releases it: there is only one.
func Again(mu *sync.Mutex) {
	mu.Lock()
	mu.Unlock()
	mu.Lock()
}

type Inode struct {
	mu   sync.Mutex
	gone bool
}

// LOCK_FUNCTION(n.mu)
func (n *Inode) Find() bool {
	for range 3 {
		n.mu.Lock()
		if !n.gone {
			return true
		}
		n.mu.Unlock()
	}
	return false
}
