package guarded

import (
	"context"
	"sort"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized"
	alias "github.com/go-synchronized/synchronized/sync"
	"github.com/go-synchronized/synchronized/vet/testdata/guarded/store"
)

type Counter struct {
	mu    synchronized.Mutex
	other sync.Mutex
	n     int   // guarded by mu
	list  []int // Guarded by c.mu.
	// +checklocks:mu
	a, b int
}

func (c *Counter) Get() int { return c.n } // want `c.n is read without c.mu, which guards it; lock it first`

// Nothing calls unused.
func (c *Counter) unused() { c.a++ }

func main() { find("x").a++ } // want `a is written without`

func (c *Counter) Adds()   { c.b = c.b + 1 } // want `c.b is written without c.mu`
func (c *Counter) Clears() { c.list = nil }  // want `c.list is written`

// The uses that lack one lock in one function make one finding.
func (c *Counter) Several(other *Counter) int {
	c.n++ // want `c.n is written`
	c.a++
	other.a++ // want `other.a is written without other.mu`
	return c.n
}

func (c *Counter) TooEarly() {
	c.a++ // want `c.a is written`
	c.mu.Lock()
	c.n++
	c.mu.Unlock()
}

func (c *Counter) TooLate() {
	c.mu.Lock()
	c.n++
	c.mu.Unlock()
	c.n++ // want `c.n is written`
}

func (c *Counter) AfterDo() {
	c.mu.Do(func() { c.n++ })
	c.n++ // want `c.n is written`
}

func (c *Counter) WrongLock() {
	c.other.Lock()
	defer c.other.Unlock()
	c.n++ // want `c.n is written without c.mu`
}

func Transfer(from, to *Counter) {
	from.mu.Do(func() {
		from.n--
		to.n++ // want `to.n is written without to.mu`
	})
}

func (c *Counter) Goroutines(wg *sync.WaitGroup) {
	c.mu.Do(func() {
		go func() { c.n++ }()                         // want `a new goroutine holds no locks`
		wg.Go(func() { c.n++ })                       // want `a new goroutine holds no locks`
		time.AfterFunc(time.Second, func() { c.n++ }) // want `a new goroutine holds no locks`
		go c.background()
	})
}

func (c *Counter) background() { c.n++ } // want `a new goroutine holds no locks`

func (c *Counter) Refused() {
	if !c.mu.TryLock() {
		c.a++ // want `c.a is written`
		return
	}
	c.mu.Unlock()
}

func (c *Counter) Failed(ctx context.Context) {
	if err := c.mu.LockContext(ctx); err != nil {
		c.n++ // want `c.n is written`
		return
	}
	c.mu.Unlock()
}

func (c *Counter) DeferredTooEarly() {
	defer func() { c.n++ }() // want `c.n is written`
	c.mu.Lock()
	defer c.mu.Unlock()
}

func (c *Counter) Sort() {
	sort.Slice([]int{}, func(i, j int) bool { return c.list[i] < 0 }) // want `c.list is read`
}

func (c *Counter) Careful()  { c.mu.Do(c.sometimes) }
func (c *Counter) Careless() { c.sometimes() }

func (c *Counter) sometimes() { c.n++ } // want `by way of the call at faults.go:\d+; lock it first there`

func (c *Counter) Forgets()   { c.addLocked() }
func (c *Counter) addLocked() { c.n++ } // want `by way of the call at`

func NewRunning() *Counter {
	c := &Counter{}
	c.n = 1
	go c.Careful()
	c.n = 2 // want `c.n is written`
	return c
}

var counters map[string]*Counter

func find(name string) *Counter { return counters[name] }

func Found() {
	c := find("x")
	c.n++ // want `c.n is written`
	for _, each := range counters {
		each.a++ // want `each.a is written`
	}
}

type Cache struct {
	alias.RWMutex
	m     map[string]int  // guarded by RWMutex
	point struct{ x int } // guarded by RWMutex
}

func (c *Cache) DeletesWhileReading() {
	c.RLock()
	defer c.RUnlock()
	delete(c.m, "a") // want `only a read hold`
}

func (c *Cache) WritesWhileReading() int {
	c.RLock()
	defer c.RUnlock()
	c.m["a"] = 1 // want `c.m is written with only a read hold on c.RWMutex; use Lock in place of RLock`
	c.evict()
	return c.m["a"] + c.point.x
}

func (c *Cache) MovesWhileReading() {
	c.RLock()
	defer c.RUnlock()
	c.point.x++ // want `only a read hold`
}

func (c *Cache) evict() { clear(c.m) } // want `only a read hold`

type Account struct {
	synchronized.Monitor
	balance int // guarded by Monitor
}

type Plain struct {
	n int // guarded by this
}

func Objects(a, b *Account, p *Plain) {
	synchronized.Do(a, func() {
		a.balance++
		b.balance++ // want `b.balance is written without b.Monitor`
		p.n++       // want `p.n is written without p,`
	})
}

var registryMu sync.Mutex

type Entry[T any] struct {
	parent *Counter
	value  T   // guarded by registryMu
	weight int // guarded by parent.mu
	rank   int // guarded by Counter.mu
	// +checklocks:mux
	typo int // want `\+checklocks:mux names no field or variable`
}

func (e *Entry[T]) Elsewhere() T {
	e.weight++     // want `without e.parent.mu`
	e.rank++       // want `without Counter.mu`
	return e.value // want `without registryMu`
}

func Imported(s *store.Store) int {
	return s.Items["a"] // want `s.Items is read without s.Mu`
}

func (c *Counter) SilencesOneLine() {
	c.n++ //synchronized:ignore only this line
	c.n++ // want `c.n is written`
}

func (c *Counter) SilencesTheNextLine() {
	// Synchronized:ignore only the next line
	c.a++
	c.a++ // want `c.a is written`
}

// Peek reads n without holding the lock.
func (c *Counter) Peek() int { return c.n } // want `c.n is read`

type Group struct {
	mu sync.Mutex

	// The fields below are guarded by mu.
	first  int
	second int
	third  int // immutable

	fourth int
}

func (g *Group) First() int  { return g.first }  // want `g.first is read`
func (g *Group) Second() int { return g.second } // want `g.second is read`
func (g *Group) Rest() int   { return g.third + g.fourth }

type Described struct {
	mu    sync.Mutex
	count int   // number of entries, guarded by mu
	cache []int // cached values (guarded by mu)
	slots []int // its elements are guarded by mu
	cells []int // fixed, guarded by mu as to its contents
}

func (d *Described) Add()        { d.count++ }           // want `d.count is written without d.mu`
func (d *Described) Cached() int { return len(d.cache) } // want `d.cache is read without d.mu`
func (d *Described) Sizes() int  { return len(d.slots) + len(d.cells) }

func (c *Counter) SilencesOneCheck() {
	c.n++ //synchronized:ignore guarded
	c.n++ //synchronized:ignore relock // want `c.n is written .* \(guarded\)$`
}
