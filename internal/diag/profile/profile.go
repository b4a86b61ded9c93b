// Package profile keeps the lock profile, and the recent waits for each lock.
package profile

import (
	"hash/maphash"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A store is all that has been collected. Each part of it is split by hash, and
// each stripe is bounded by itself.
type store struct {
	began   sys.Cell[time.Time]
	stripes [1 << stripeBits]stripe
}

const stripeBits = 4

type stripe struct {
	latch sys.Latch
	// A sample that is too light for one level is added to the next, with less detail.
	byLock, byClass ranking[sample]
	rest            sys.Cell[values]
	recent          ranking[history]
	_               [sys.CacheLine]byte
}

// How many entries a stripe may have.
const (
	maxByLock  = 256
	maxByClass = 1024
	maxRecent  = 64
)

var (
	on      sys.Flag
	current sys.Pointer[store]
)

// On reports whether the profile is being collected.
func On() bool { return on.Get() }

// Enable starts a profile, or stops adding to it. One that the environment asked for
// is never started again, so that a test that changes the settings can't wipe it.
// Calls must not overlap.
func Enable(enable bool) {
	if enable && !On() && (current.Load() == nil || !settings.Env.Profile) {
		s := new(store)
		s.began.Set(time.Now())
		current.Store(s)
	}
	on.Set(enable)
}

// stripeOf returns nil if there is no profile.
func stripeOf(hash uint64) *stripe {
	if s := current.Load(); s != nil {
		return &s.stripes[sys.Stripe(hash, stripeBits)]
	}
	return nil
}

// values are those of a sample, in the order of sampleTypes.
type values [4]int64

const (
	contentions = iota
	delay
	holds
	held
)

func (v values) plus(other values) values {
	for i := range v {
		v[i] += other[i]
	}
	return v
}

// A sample is the holds of one lock, or of one sort of lock, that ended at one stack.
type sample struct {
	trace stack.LongTrace
	lock  names.LockName
	values
}

func (s sample) weight() int64 { return s.values[delay] + s.values[held] }

// otherKeys stands for those that have no sample of their own. No key is written so.
const otherKeys = "(other)"

var seed = maphash.MakeSeed()

func hashOf(trace *stack.LongTrace, place uint64, typ, class string) uint64 {
	type identity struct {
		trace, place uint64
		typ, class   string
	}
	id := identity{0, place, typ, class}
	if trace != nil {
		id.trace = trace.Hash()
	}
	return maphash.Comparable(seed, id)
}

// Delayed charges the caller, which is releasing l, with others' waiting.
func Delayed(l watch.Description, waits int, waited time.Duration) {
	trace := stack.Deep()
	charge(hashOf(&trace, l.Place, l.Type, l.Class.Name.Get()), &trace, func() names.LockName { return names.Aside(l) },
		values{contentions: int64(waits), delay: int64(waited)})
}

// Held charges the caller, which is releasing l, with the length of its hold.
func Held(l names.LockName, d time.Duration) {
	trace := stack.Deep()
	charge(hashOf(&trace, l.Place, l.Type, l.Class), &trace, func() names.LockName { return l }, values{holds: 1, held: int64(d)})
}

func charge(hash uint64, trace *stack.LongTrace, name func() names.LockName, v values) {
	s := stripeOf(hash)
	if s == nil {
		return
	}
	s.latch.Lock()
	entry := s.byLock.find(hash)
	if entry == nil {
		s.latch.Unlock()
		entry = s.open(hash, trace, name())
	}
	add(entry, v)
	s.latch.Unlock()
}

// open takes the latch, and makes room and an entry for a sample.
func (s *stripe) open(hash uint64, trace *stack.LongTrace, l names.LockName) *sys.Cell[sample] {
	watch.Publish()
	s.latch.Lock()
	if entry := s.byLock.find(hash); entry != nil {
		return entry
	}
	s.byLock.trim(maxByLock, sample.weight, s.coarsen)
	return s.byLock.insert(hash, sample{trace: *trace, lock: l})
}

//go:norace
func add(entry *sys.Cell[sample], v values) { entry.Peek().values = entry.Peek().plus(v) }

// coarsen adds a sample to that of all the locks of its type and class.
func (s *stripe) coarsen(light sample) {
	if light.lock.Key != "" {
		light.lock.Key = otherKeys
	}
	hash := hashOf(&light.trace, 0, light.lock.Type, light.lock.Class)
	if entry := s.byClass.find(hash); entry != nil {
		add(entry, light.values)
		return
	}
	s.byClass.insert(hash, light)
	s.byClass.trim(maxByClass, sample.weight, func(lighter sample) { s.rest.Set(s.rest.Get().plus(lighter.values)) })
}

// samples returns a copy of each sample. It calls [watch.Subscribe], so that the caller can
// read their names.
func (s *store) samples() (all []sample) {
	for i := range s.stripes {
		stripe := &s.stripes[i]
		stripe.latch.Lock()
		all = stripe.byClass.appendTo(stripe.byLock.appendTo(all))
		if rest := stripe.rest.Get(); rest != (values{}) {
			all = append(all, sample{values: rest})
		}
		stripe.latch.Unlock()
	}
	watch.Subscribe()
	return all
}
