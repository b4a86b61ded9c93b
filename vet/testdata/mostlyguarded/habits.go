package mostlyguarded

import (
	"sync"
	"time"
)

type Clock struct {
	mu      sync.RWMutex
	ticks   int // only the goroutine writes it
	skew    int
	period  int
	ticker  *time.Ticker
	rough   int // It is safe to read without the lock.
	alarms  map[string]*alarm
	slots   []int
	history struct{ first, last int }
}

type alarm struct{ rings int }

func (c *Clock) Start(period int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.period = period
	go c.run()
}

func (c *Clock) run() {
	for range c.period + c.ticks + c.history.first {
		c.mu.Lock()
		c.ticks++
		c.rough++
		c.mu.Unlock()
		time.Sleep(time.Duration(c.skew)) // want `c.skew is read without c.mu`
	}
}

func (c *Clock) Adjust(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skew += n + c.ticks + c.period + c.rough
	c.history.last++
	c.slots[0]++
	c.ticker = time.NewTicker(time.Second)
}

func (c *Clock) Reset() { c.mu.Lock(); c.ticker.Reset(1); c.mu.Unlock() }

func (c *Clock) Harmless() (int, int, <-chan time.Time) { return c.rough, len(c.slots), c.ticker.C }

func (c *Clock) Last() int { return c.history.last } // want `c.history.last is read without mu`

func (a *alarm) ring() { a.rings++ } // want `a.rings is written with only a read hold on c.mu`

func (c *Clock) Ring(name string, i int) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	c.alarms[name].ring()
	c.slots[i] = 0
	own := &alarm{}
	own.rings++
}

func (c *Clock) Forget(name string) {
	c.mu.RLock()
	delete(c.alarms, name) // want `c.alarms is written with only a read hold on c.mu`
	c.mu.RUnlock()
}

var (
	namesMu sync.Mutex
	names   = map[string]*Name{}
)

type Name struct {
	mu   sync.Mutex
	uses int
}

func (n *Name) Use()  { n.mu.Lock(); n.bump(); n.mu.Unlock() }
func (n *Name) bump() { n.uses++ }

func fill(n *Name) *Name { n.Use(); return n }

func Add(text string) int {
	n := fill(&Name{})
	before := n.uses
	namesMu.Lock()
	names[text] = n
	before += n.uses
	namesMu.Unlock()
	return before + n.uses // want `n.uses is read without n.mu`
}

func Count() int { return len(names) } // want `names is read without namesMu`
