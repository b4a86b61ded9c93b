package relock

import "sync"

// The way from Connect to the second lock needs four conditions to hold at once. Reply has the same cause.
type Chat struct{ mu sync.Mutex }

func (c *Chat) Connect(failed func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if failed() {
		c.announce("?a failure to connect") // want `c.mu is locked again while it is held, by announce -> dispatch -> answer -> send`
	}
}

func (c *Chat) announce(event string) {
	if event != "" {
		c.dispatch(event)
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
	c.dispatch(query)
}

func (c *Chat) Answer(query string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if query != "" {
		c.answer(query) // want `c.mu is locked again while it is held, by answer -> send`
	}
}

func (c *Chat) step0() { c.step1() }
func (c *Chat) step1() { c.step2() }
func (c *Chat) step2() { c.step3() }
func (c *Chat) step3() { c.step4() }
func (c *Chat) step4() { c.step5() }
func (c *Chat) step5() { c.step6() }
func (c *Chat) step6() { c.send() }

// The first way is too long, and the third has the same cause as the second.
func (c *Chat) Far()     { c.mu.Lock(); c.step0(); c.mu.Unlock() }
func (c *Chat) Near()    { c.mu.Lock(); c.step1(); c.mu.Unlock() } // want `c.mu is locked again`
func (c *Chat) NearToo() { c.mu.Lock(); c.step3(); c.mu.Unlock() }

func (c *Chat) remove(locked bool) {
	if !locked {
		c.send()
	}
}

func (c *Chat) leave(locked bool) {
	if !locked {
		c.mu.Lock()
		defer c.mu.Unlock()
	}
	locked = true
	c.remove(locked)
}

func (c *Chat) Leave() { c.mu.Lock(); c.leave(true); c.mu.Unlock() }
