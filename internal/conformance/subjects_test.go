package conformance_test

import (
	"context"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/object"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// This file has the table of every kind of lock, in every state that it can be
// found in. A test named for a rule, such as TestA1, runs over its rows.

type anyLock interface {
	sync.Locker
	LockContext(context.Context) error
	TryLock() bool
	Do(func())
	DoContext(context.Context, func() error) error
}

type reentrantLock interface {
	anyLock
	HoldCount() int
}

type anyMonitor interface {
	reentrantLock
	Wait()
	WaitContext(context.Context) error
	Notify()
	NotifyAll()
}

// A subject is one row of the table.
type subject struct {
	name string
	// make returns a free lock. One that is biased favours the caller.
	make func(*testing.T) anyLock
	// is is a value of make's type, to select rows by.
	is anyLock

	classed, fair bool
	// visited locks are taken now and then by a goroutine in Await.
	visited bool
}

// each runs test on every row whose lock is an L, and checks for residue.
func each[L any](t *testing.T, test func(t *testing.T, l L, s subject)) {
	for _, s := range subjects {
		if _, ok := s.is.(L); ok {
			t.Run(s.name, func(t *testing.T) {
				leavesNothing(t)
				test(t, s.make(t).(L), s)
			})
		}
	}
}

// leavesNothing checks that t ends with no more waits or side-table entries
// than there are now.
func leavesNothing(t *testing.T) {
	queues, entries := waits.Count(), object.Len()
	t.Cleanup(func() {
		if !t.Failed() {
			locktest.Equal(t, "the number of waits left", waits.Count()-queues, 0)
			locktest.Equal(t, "the number of side-table entries left", object.Len()-entries, 0)
		}
	})
}

// wantFree checks that another goroutine can take l.
func (s subject) wantFree(t *testing.T, l anyLock) {
	t.Helper()
	if s.visited {
		locktest.Elsewhere(t, func() { l.Do(func() {}) })
	} else if !freeElsewhere(t, l) {
		t.Fatal("the lock is held, and should be free")
	}
}

// wantHeld checks that another goroutine can't.
func wantHeld(t *testing.T, l anyLock) {
	t.Helper()
	if freeElsewhere(t, l) {
		t.Fatal("the lock is free, and should be held")
	}
}

func freeElsewhere(t *testing.T, l anyLock) (free bool) {
	locktest.Elsewhere(t, func() {
		if free = l.TryLock(); free {
			l.Unlock()
		}
	})
	return free
}

var subjects = func() (all []subject) {
	all = append(all, classedRows[synchronized.Monitor]("Monitor")...)
	all = append(all, classedRows[synchronized.Mutex]("Mutex")...)
	all = append(all, classedRows[synchronized.RWMonitor]("RWMonitor")...)
	all = append(all, classedRows[synchronized.RWMutex]("RWMutex")...)
	plain := func(name string, obj func(*testing.T) any) {
		all = append(all, row(name, func(t *testing.T) objectLock { return objectLock{obj(t)} }))
	}
	plain("pointer", func(*testing.T) any { return new(int) })
	plain("pointer,crowded", crowdedObject)
	plain("map", func(*testing.T) any { return map[int]int{} })
	plain("channel", func(*testing.T) any { return make(chan int) })
	for _, state := range []lockState{fresh, biased, light} {
		embedded := func(t *testing.T) any {
			x := new(withMonitor)
			state.reach(t, &x.Monitor)
			return x
		}
		plain("embedded,"+state.name, embedded)
		all = append(all, row("Owner,embedded,"+state.name, func(t *testing.T) ownerLock { return ownerLock{embedded(t), new(owners)} }))
	}
	// A Guarded has a Mutex's engine, whose rows cover the other states and policies.
	for _, r := range classedRows[guardedLock]("Guarded") {
		if slices.Contains([]string{"Guarded,fresh", "Guarded,biased", "Guarded,fair"}, r.name) {
			all = append(all, r)
		}
	}
	inflated := row("Monitor,inflated", inflatedMonitor)
	inflated.visited = true
	return append(all, inflated,
		row("Owner,pointer", func(*testing.T) ownerLock { return ownerLock{new(int), new(owners)} }),
		row("Owner,eager", func(*testing.T) ownerLock { return ownerLock{eagerMonitor(eagerClass()), new(owners)} }),
		row("Owner.Lock", func(*testing.T) ownerLock { return ownerLock{new(synchronized.Monitor), &owners{typed: true}} }),
		row("Owner.Lock,eager", func(*testing.T) ownerLock { return ownerLock{eagerMonitor(eagerClass()), &owners{typed: true}} }),
		row("Keyed", func(t *testing.T) keyLock[string] { return crowdedKey(t, 0) }),
		row("Keyed,crowded", func(t *testing.T) keyLock[string] { return crowdedKey(t, 300) }),
		inClass(row("Keyed,eager", func(t *testing.T) keyLock[string] { return crowdedKey(t, 0) }), synchronized.ClassOptions{Bias: synchronized.BiasEager}),
		inClass(row("Keyed,fair", func(t *testing.T) keyLock[string] { return crowdedKey(t, 0) }), synchronized.ClassOptions{Fair: true}),
		row("RWKeyed", func(t *testing.T) rwKeyLock[string] { return crowdedRWKey(t, 0) }),
		row("RWKeyed,crowded", func(t *testing.T) rwKeyLock[string] { return crowdedRWKey(t, 300) }),
		inClass(row("RWKeyed,eager", func(t *testing.T) rwKeyLock[string] { return crowdedRWKey(t, 0) }), synchronized.ClassOptions{Bias: synchronized.BiasEager}),
		inClass(row("RWKeyed,fair", func(t *testing.T) rwKeyLock[string] { return crowdedRWKey(t, 0) }), synchronized.ClassOptions{Fair: true}),
	)
}()

// inClass returns s with each of its locks in a new class.
func inClass(s subject, opts synchronized.ClassOptions) subject {
	make := s.make
	s.classed, s.fair = true, opts.Fair
	s.make = func(t *testing.T) anyLock {
		l := make(t)
		l.(classedLock).SetClass(synchronized.NewClass(s.name, opts))
		return l
	}
	return s
}

// forgetsUse reports whether l, unless it has a class, is as good as new when idle.
func forgetsUse(l anyLock) bool {
	switch l.(type) {
	case anyMutex, *guardedLock:
		return true
	}
	return false
}

func row[L anyLock](name string, make func(*testing.T) L) subject {
	var is L
	return subject{name: name, is: is, make: func(t *testing.T) anyLock { return make(t) }}
}

type classedLock interface {
	anyLock
	SetClass(*synchronized.Class)
}

// classedRows returns a row for each class policy, and for each state of a lock
// with no class, or with the least that lets a mutex be biased.
func classedRows[T any, L interface {
	*T
	classedLock
}](name string) (rows []subject) {
	for _, state := range lockStates {
		r := row(name+","+state.name, func(t *testing.T) L {
			l := L(new(T))
			state.reach(t, l)
			return l
		})
		r.classed = forgetsUse(r.is) && (state.name == biased.name || state.name == biasedAway.name)
		rows = append(rows, r)
	}
	for _, policy := range []struct {
		name string
		opts synchronized.ClassOptions
	}{
		{"adaptive", synchronized.ClassOptions{}},
		{"eager", synchronized.ClassOptions{Bias: synchronized.BiasEager}},
		{"eager,hasty", synchronized.ClassOptions{Bias: synchronized.BiasEager, RebiasThreshold: 1, RevokeThreshold: 2}},
		{"off", synchronized.ClassOptions{Bias: synchronized.BiasOff}},
		{"fair", synchronized.ClassOptions{Fair: true}},
		{"fair,eager", synchronized.ClassOptions{Fair: true, Bias: synchronized.BiasEager}},
	} {
		rows = append(rows, inClass(row(name+","+policy.name, func(*testing.T) L { return new(T) }), policy.opts))
	}
	return rows
}

// A lockState is a state that use can leave an idle lock in.
type lockState struct {
	name  string
	reach func(*testing.T, anyLock)
}

var (
	fresh  = lockState{"fresh", func(*testing.T, anyLock) {}}
	biased = lockState{"biased", func(t *testing.T, l anyLock) {
		needBias(t)
		if forgetsUse(l) && engineOf(l).Class().Name() == "" {
			l.(classedLock).SetClass(synchronized.NewClass("adaptive", synchronized.ClassOptions{}))
		}
		for n := 0; !engineOf(l).Inspect().Word.Biased(); n++ {
			if lock.ForgiveFences(); n == 1000 {
				t.Fatal("a million acquisitions didn't earn a bias")
			}
			repeat(1000, func() { l.Do(func() {}) })
		}
	}}
	biasedAway = lockState{"biased-away", func(t *testing.T, l anyLock) {
		needBias(t)
		locktest.Elsewhere(t, func() { biased.reach(t, l) })
	}}
	light = lockState{"light", func(t *testing.T, l anyLock) {
		needBias(t)
		l.Do(func() {})
		if sys.Tuned {
			engineOf(l).Gate().Open()
		}
	}}
	deflated = lockState{"deflated", func(t *testing.T, l anyLock) {
		l.Lock()
		entrant := locktest.Go(t, func() { l.Do(func() {}) }).Blocks()
		l.Unlock()
		entrant.Wait()
	}}
	lockStates = []lockState{fresh, biased, biasedAway, light, deflated}
)

// canBias is false in the processes that test the fallbacks.
func canBias() bool {
	for !settings.Env.NoBias && sys.WantFence() == sys.FenceAsked {
		runtime.Gosched()
	}
	return !settings.Env.NoBias && sys.WantFence() == sys.FenceReady
}

func needBias(t *testing.T) {
	if !canBias() {
		t.Skip("this process doesn't bias locks")
	}
}

type withMonitor struct {
	n int
	synchronized.Monitor
}

func eagerClass() *synchronized.Class {
	return synchronized.NewClass("eager", synchronized.ClassOptions{Bias: synchronized.BiasEager})
}

func eagerMonitor(c *synchronized.Class) *synchronized.Monitor {
	m := new(synchronized.Monitor)
	m.SetClass(c)
	return m
}

// inflatedMonitor has a goroutine in Await until t ends.
func inflatedMonitor(t *testing.T) *synchronized.Monitor {
	m := new(synchronized.Monitor)
	awaiter := locktest.Go(t, func() {
		m.Do(func() { locktest.Is(t, m.Await(t.Context(), func() bool { return false }), context.Canceled) })
	}).Blocks()
	t.Cleanup(func() {
		if !t.Failed() {
			awaiter.Wait()
		}
	})
	return m
}

// stripeMates returns two objects that share a stripe of the side table, which
// goes by the top of the hash, and differ in the bits just below.
func stripeMates(t *testing.T) (a, b *int) {
	objs := make([]int, 1<<15)
	for i := 1; i < len(objs); i++ {
		if differ := synchronized.IdentityHash(&objs[0]) ^ synchronized.IdentityHash(&objs[i]); differ>>20 == 0 && differ>>16 != 0 {
			return &objs[0], &objs[i]
		}
	}
	t.Fatal("no two objects share a stripe")
	return nil, nil
}

// crowdedObject returns an object whose stripe holds another until t ends.
func crowdedObject(t *testing.T) any {
	obj, neighbour := stripeMates(t)
	o := synchronized.NewOwner("neighbour")
	o.Enter(neighbour)
	t.Cleanup(func() { o.Exit(neighbour) })
	return obj
}

// crowdedKey returns a key of a Keyed that holds others until t ends.
func crowdedKey(t *testing.T, others int) keyLock[string] {
	keyed := new(synchronized.Keyed[string])
	crowd(t, others, keyed.TryAcquire, keyed.Len)
	return keyLock[string]{keyed, "key"}
}

// crowdedRWKey is crowdedKey for an RWKeyed, whose other keys are being read.
func crowdedRWKey(t *testing.T, others int) rwKeyLock[string] {
	keyed := new(synchronized.RWKeyed[string])
	crowd(t, others, keyed.TryRAcquire, keyed.Len)
	return rwKeyLock[string]{keyed, "key"}
}

func crowd(t *testing.T, keys int, acquire func(string) (func(), bool), length func() int) {
	var releases []func()
	for i := range keys {
		release, _ := acquire(strconv.Itoa(i))
		releases = append(releases, release)
	}
	t.Cleanup(func() {
		for _, release := range releases {
			release()
		}
		if !t.Failed() {
			locktest.Equal(t, "Len at rest", length(), 0)
		}
	})
}
