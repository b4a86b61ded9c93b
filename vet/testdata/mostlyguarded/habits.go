package mostlyguarded

import (
	"bytes"
	"io"
	"slices"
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

func (c *Clock) Reset() { c.mu.Lock(); c.ticker = time.NewTicker(1); c.skew = 0; c.mu.Unlock() }

func (c *Clock) Pause() { c.mu.Lock(); c.ticker.Stop(); c.mu.Unlock() }

func (c *Clock) Latest() int { c.mu.Lock(); defer c.mu.Unlock(); return c.history.last }

func (c *Clock) Harmless() (int, int) { return c.rough, len(c.slots) }

func (c *Clock) Ticks() <-chan time.Time { return c.ticker.C } // want `c.ticker is read without c.mu`

func (c *Clock) Last() int { return c.history.last } // want `c.history.last is read without c.mu`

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
func (n *Name) Drop() { n.mu.Lock(); n.uses--; n.mu.Unlock() }
func (n *Name) Idle() { n.mu.Lock(); n.uses = 0; n.mu.Unlock() }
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

func Known(text string) bool { namesMu.Lock(); defer namesMu.Unlock(); return names[text] != nil }

func Count() int { return len(names) } // want `names is read without namesMu`

type Roster struct {
	mu      sync.RWMutex
	members []*member
	order   []int
	log     bytes.Buffer
	err     error
}

type member struct{ score int }

func (r *Roster) Win()  { r.mu.Lock(); r.members[0].score++; r.log.WriteByte('w'); r.mu.Unlock() }
func (r *Roster) Lose() { r.mu.Lock(); r.members[0].score--; r.err = nil; r.mu.Unlock() }
func (r *Roster) Zero() { r.mu.Lock(); r.members[0].score = 0; r.err = io.EOF; r.mu.Unlock() }

func (r *Roster) Best() int { return r.members[0].score } // want `r.members\[0\].score is read without r.mu`

func (r *Roster) Logger() func() string {
	return func() string { return r.log.String() } // want `r.log is used without r.mu`
}

func (r *Roster) Enter(n int) {
	r.mu.Lock()
	r.order = append(r.order, n)
	r.log.WriteByte('e')
	r.mu.Unlock()
}

func (r *Roster) Sort() {
	r.mu.RLock()
	defer r.mu.RUnlock()
	slices.Sort(r.order) // want `r.order is written with only a read hold`
}

func (r *Roster) Err() error {
	r.mu.Lock()
	if r.err != nil {
		r.mu.Unlock()
		return r.err // want `r.err is read without r.mu`
	}
	r.mu.Unlock()
	return nil
}

// spinMutex stands for a package's own kind of lock.
type spinMutex struct {
	off   bool
	inner sync.Mutex
}

func (m *spinMutex) Lock() {
	if !m.off {
		m.inner.Lock()
	}
}

func (m *spinMutex) Unlock() {
	if !m.off {
		m.inner.Unlock()
	}
}

type Meter struct {
	mu           spinMutex
	unit, prefix string
	scale        int
	totals       struct{ sum int }
}

type reading struct{ meter *Meter }

func (m *Meter) SetUnit(unit string) { m.mu.Lock(); m.unit = "per " + unit; m.mu.Unlock() }

func (m *Meter) Unit() string { m.mu.Lock(); defer m.mu.Unlock(); return m.unit }

func (m *Meter) Bare() bool { m.mu.Lock(); defer m.mu.Unlock(); return m.unit == "" }

func (m *Meter) Add(n int) { m.mu.Lock(); m.totals.sum += n*m.scale + len(m.prefix); m.mu.Unlock() }

func (m *Meter) Clear() { m.mu.Lock(); m.totals.sum = m.Sum(); m.mu.Unlock() }

func (m *Meter) Sum() int { return m.totals.sum }

func (m *Meter) Totals() any { return m.totals } // want `m.totals is read without m.mu`

func (m *Meter) Double() { m.scale *= 2 } // Nothing shows that this is done while m is in use.

// SetPrefix must be called before the first Add.
func (m *Meter) SetPrefix(prefix string) { m.prefix = prefix + " " }

func (m *Meter) Read() string {
	r := &reading{meter: m}
	return r.meter.unit // want `r.meter.unit is read without r.meter.mu`
}

type Pump struct {
	mu    sync.Mutex
	pipes map[int]bool
	open  map[int]bool
	tick  chan int
}

type valve func() bool

func NewPump() *Pump {
	p := &Pump{}
	go p.Run()
	return p
}

func (p *Pump) Add(n int)    { p.mu.Lock(); p.pipes[n], p.open[n] = true, true; p.mu.Unlock() }
func (p *Pump) Remove(n int) { p.mu.Lock(); delete(p.pipes, n); delete(p.open, n); p.mu.Unlock() }

func (p *Pump) Run() {
	for n := range p.tick {
		println(p.pipes[n]) // want `p.pipes is read without p.mu`
	}
}

func (p *Pump) Valve() any {
	return valve(func() bool { return p.open[0] }) // want `p.open is read without p.mu`
}
