package lock

import (
	"cmp"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Bias is a class's policy on biasing.
type Bias int

// The policies.
const (
	BiasAdaptive Bias = iota // a lock is biased once one goroutine has entered it many times in a row
	BiasEager                // a lock is biased to the first goroutine that enters it
	BiasOff                  // no lock is biased, and every release is atomic
)

// A Policy is the part of a class that never changes.
type Policy struct {
	Fair                             bool
	Bias                             Bias
	RebiasThreshold, RevokeThreshold int
	Decay, StartupDelay              time.Duration
}

// A Class is a policy, and the state that its locks share.
type Class struct {
	policy   sys.Cell[Policy]
	bits     sys.Cell[uint64] // the classBits of its locks' signals
	born     sys.Cell[time.Duration]
	watched  sys.Cell[*watch.Class]
	counters sys.Cell[*[numCounters]sys.Uint64] // nil for the built-in classes, which every core would fight over
	parent   *Class                             // the class that ForTable made this from, which this keeps alive
	shared   record                             // the record at rest of its locks
	epochs

	// Public is the value by which users know the class.
	Public watch.Note
}

// userStripes is how many ways a user's class splits its count of waits.
const userStripes = 4

// Default returns the class of the locks that were given none. It counts only waits.
func Default() *Class { return defaultClass }

// A Counter is one of the things that a class counts.
type Counter int

// The counters.
const (
	Biases Counter = iota
	Revocations
	BulkRebiases
	BulkRevocations
	Inflations
	Deflations
	numCounters
)

var (
	defaultClass = newClass(Policy{}, watch.NewClass(sys.Shards), nil)
	// TableClass is the default for locks in a table.
	TableClass = defaultClass.ForTable()
)

func newClass(p Policy, watched *watch.Class, counters *[numCounters]sys.Uint64) *Class {
	if settings.Env.NoBias {
		p.Bias = BiasOff
	}
	c := new(Class)
	c.policy.Set(p)
	c.born.Set(sys.Now())
	c.watched.Set(watched)
	c.counters.Set(counters)
	c.epoch.Store(newEpoch())
	c.shared.class.Store(c)
	if watched.Users.Get() {
		c.shared.signal.Add(classed)
	}
	if p.Bias == BiasOff {
		c.shared.signal.Add(unbiasable)
	}
	if p.Fair {
		c.shared.signal.Add(fair)
	}
	c.bits.Set(c.shared.signal.Load())
	return c
}

// ForTable returns the variant of c for locks in a table. Those last only as long as they
// are in use, so a bias would be of no use to them.
func (c *Class) ForTable() *Class {
	derived := newClass(Policy{Fair: c.Fair(), Bias: BiasOff}, c.Watched(), c.counters.Get())
	derived.parent = c
	return derived
}

var classes struct {
	sync.Mutex
	made []weak.Pointer[Class]
}

// NewClass returns a user's class, which is among the [Classes] for as long as it lives. If
// p.Bias is BiasEager, p must have its thresholds set.
func NewClass(name string, showKeys bool, p Policy) *Class {
	watched := namedClass(name, showKeys)
	watched.Users.Set(true)
	c := newClass(p, watched, new([numCounters]sys.Uint64))
	classes.Lock()
	defer classes.Unlock()
	if made := classes.made; len(made) == cap(made) {
		made = slices.DeleteFunc(made, func(p weak.Pointer[Class]) bool { return p.Value() == nil })
		classes.made = append(make([]weak.Pointer[Class], 0, 2*len(made)+8), made...)
	}
	classes.made = append(classes.made, weak.Make(c))
	return c
}

// NewPrivateClass returns a class that only names and counts its locks.
func NewPrivateClass(name string, showKeys bool) *Class {
	return newClass(Policy{Bias: BiasOff}, namedClass(name, showKeys), nil)
}

func namedClass(name string, showKeys bool) *watch.Class {
	watched := watch.NewClass(userStripes)
	watched.Name.Set(name)
	watched.ShowsKeys.Set(showKeys)
	watch.Publish()
	return watched
}

// Classes returns the classes that users have made and still refer to, oldest first.
func Classes() (live []*Class) {
	classes.Lock()
	defer classes.Unlock()
	for _, p := range classes.made {
		if c := p.Value(); c != nil {
			live = append(live, c)
		}
	}
	return live
}

// SetClass gives the lock the class c. It reports false, and changes nothing, if the lock
// is in use or shows that it has been.
func (l *Lock) SetClass(c *Class) bool {
	defer l.latch().Unlock()
	fresh := Word(careful)
	if c.offersBias() && c.started() {
		fresh = biased
	}
	w := l.load()
	unused := w == careful || w == biased || w == 0 && l.Class() == defaultClass
	if !unused || l.queue() != nil || !l.word.CompareAndSwap(uint64(w), uint64(fresh)) {
		return false
	}
	l.record.Store(&c.shared)
	return true
}

// started reports whether the start-up delay is over. If there is no delay it reads no
// clock, since the clock of a testing/synctest bubble is behind the one outside.
func (c *Class) started() bool {
	delay := c.policy.Get().StartupDelay
	return delay == 0 || sys.Now()-c.born.Get() >= delay
}

// Watched returns what observers know of the class.
func (c *Class) Watched() *watch.Class { return c.watched.Get() }

// Name returns the name that the class was given.
func (c *Class) Name() string { return c.Watched().Name.Get() }

// MayFence reports whether the class, or the one that it was made from, lets its locks cause a fence.
func (c *Class) MayFence() bool { return cmp.Or(c.parent, c).policy.Get().Bias != BiasOff }

// Fair reports whether the class grants in order of arrival.
func (c *Class) Fair() bool { return c.bits.Get()&fair != 0 }

// Count returns the value of a counter.
func (c *Class) Count(which Counter) uint64 {
	if counters := c.counters.Get(); counters != nil {
		return counters[which].Load()
	}
	return 0
}

func (c *Class) count(which Counter, n int64) {
	if counters := c.counters.Get(); counters != nil {
		counters[which].Add(n)
	}
}
