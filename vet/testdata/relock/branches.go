package relock

import "sync"

// The way from Connect to the second lock needs three conditions to hold at once.
type Chat struct{ mu sync.Mutex }

func (c *Chat) Connect(failed func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if failed() {
		c.dispatch("failure")
	}
}

func (c *Chat) dispatch(event string) {
	if len(event) > 9 {
		c.answer(event)
	}
}

func (c *Chat) answer(query string) {
	if query[0] == '?' {
		c.send()
	}
}

func (c *Chat) send() { c.mu.Lock(); c.mu.Unlock() }

func (c *Chat) Reply(query string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dispatch(query) // want `c.mu is locked again while it is held, by dispatch -> answer -> send`
}
