package conformance_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"weak"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func TestG4_InversionHasBothSitesOfEachEdge(t *testing.T) {
	in := checked(t)
	var a synchronized.Mutex
	var b synchronized.Monitor
	sites := [...]string{lineBelow(2), lineBelow(3), lineBelow(6), lineBelow(7)}
	for range 3 {
		a.Lock()
		b.Do(func() {})
		a.Unlock()
		locktest.Elsewhere(t, func() {
			b.Lock()
			_ = a.LockContext(t.Context())
			a.Unlock()
			b.Unlock()
		})
	}
	r := in.only(synchronized.OrderInversion)
	closer, first := r.Parties[0], r.Parties[1]
	got := [...]string{topLine(first.HeldAt), topLine(first.Stack), topLine(closer.HeldAt), topLine(closer.Stack)}
	locktest.Equal(t, "the sites", got, sites)
	locktest.Equal(t, "the first lock", first.Holds, fmt.Sprintf("Mutex %p", &a))
	wantText(t, r.String(), sites[:]...)
}

func TestG4_EveryLockInEveryState(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, _ subject) {
		if _, ok := l.(ownerLock); ok {
			return // See TestG4_Owners.
		}
		in := checked(t)
		var other synchronized.Mutex
		nestLocks(l, &other)
		repeat(10_000, func() { nestLocks(l) }) // Enough to change its mode.
		in.wantNone()
		nestLocks(&other, l)
		in.only(synchronized.OrderInversion)
	})
}

func TestG4_ACallThatBlockedBeforeCheckHasAHoldAfterIt(t *testing.T) {
	for _, l := range []sync.Locker{new(synchronized.Mutex), new(synchronized.Monitor), new(synchronized.RWMutex), new(synchronized.RWMonitor)} {
		t.Run(fmt.Sprintf("%T", l), func(t *testing.T) {
			t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{}))
			var other synchronized.Mutex
			l.Lock()
			early := locktest.Go(t, func() { nestLocks(l, &other) }).Blocks()
			in := checked(t)
			l.Unlock()
			early.Wait()
			nestLocks(&other, l)
			in.only(synchronized.OrderInversion)
		})
	}
}

func TestG4_ReadWriteLocksAndAcquire(t *testing.T) {
	rwMutex, rwMonitor := new(synchronized.RWMutex), new(synchronized.RWMonitor)
	for name, sides := range map[string][2]sync.Locker{
		"RWMutex":         {rwMutex, rwMutex},
		"RWMutex,read":    {rwMutex.RLocker(), rwMutex},
		"RWMutex,reads":   {rwMutex.RLocker(), rwMutex.RLocker()},
		"RWMonitor":       {rwMonitor, rwMonitor},
		"RWMonitor,read":  {rwMonitor, rwMonitor.RLocker()},
		"RWMonitor,reads": {rwMonitor.RLocker(), rwMonitor.RLocker()},
		"Acquire":         {new(acquiredKey)},
	} {
		t.Run(name, func(t *testing.T) {
			in := checked(t)
			if sides[1] == nil {
				sides[1] = sides[0]
			}
			var inner, outer synchronized.Mutex
			nestLocks(sides[0], &inner)
			nestLocks(&outer) // An edge, if the release had gone unnoticed.
			nestLocks(&outer, sides[1])
			in.wantNone()
			nestLocks(&inner, sides[1])
			in.only(synchronized.OrderInversion)
		})
	}
}

func TestG4_Owners(t *testing.T) {
	in := checked(t)
	o, x, y := synchronized.NewOwner("guest"), new(int), new(synchronized.Monitor)
	o.Enter(x)
	locktest.Elsewhere(t, func() { o.Do(y, func() { o.Exit(x) }) })
	y.Do(func() { o.Do(x, func() {}) }) // Two holders, so no edge.
	in.wantNone()
	o.Do(y, func() { o.Do(x, func() {}) })
	wantText(t, in.only(synchronized.OrderInversion).String(), `owner "guest"`)
}

func TestG4_CyclesOfAnyLength(t *testing.T) {
	for _, n := range []int{2, 3, 50, 2000} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			in := checked(t)
			locks := everyMonitorKind(n)
			for i := range locks {
				nestLocks(locks[i], locks[(i+1)%n])
			}
			parties := in.only(synchronized.OrderInversion).Parties
			locktest.Equal(t, "the number of parties", len(parties), n)
			for i, p := range parties {
				locktest.Equal(t, "the lock that a party asked for", p.Wants, parties[(i+1)%n].Holds)
			}
			runtime.KeepAlive(locks)
		})
	}
}

func TestG4_TwoLocksAreBlamedBeforeThree(t *testing.T) {
	in := checked(t)
	var a, b, c synchronized.Mutex
	nestLocks(&a, &b, &c)
	nestLocks(&c, &a)
	locktest.Equal(t, "the number of parties", len(in.only(synchronized.OrderInversion).Parties), 2)
}

func TestG4_TheSameLinesAreReportedOnce(t *testing.T) {
	in := checked(t)
	accounts, random := make([]synchronized.Mutex, 200), rand.New(rand.NewPCG(1, 2))
	var rw [2]synchronized.RWMutex
	for range 2000 { // Cycles of many lengths, from two callers.
		if pair := random.Perm(len(accounts)); pair[0]%2 == 0 {
			nestLocks(&accounts[pair[0]], &accounts[pair[1]])
			nestLocks(rw[0].RLocker(), rw[0].RLocker())
		} else {
			nestLocks(&accounts[pair[0]], &accounts[pair[1]])
			nestLocks(rw[1].RLocker(), rw[1].RLocker())
		}
	}
	in.only(synchronized.OrderInversion)
	in.only(synchronized.RecursiveRead)

	var a, b synchronized.Mutex
	nestLocks(&a, &b)
	b.Do(func() { a.Do(func() {}) })
	locktest.Equal(t, "the inversions, with other lines", len(in.of(synchronized.OrderInversion)), 2)
}

func TestG4_ACommonLockKeepsOrdersApart(t *testing.T) {
	// Each word is a nest. g and h are further locks, written, and r is g, read.
	for nests, want := range map[string]int{
		"gab gba":                      0,
		"gab rba":                      0,
		"rab rba":                      1,
		"gab hba":                      1,
		"gab ba":                       1,
		"gab gba ab":                   1,
		"gab gba ba":                   1,
		"gab rba rab":                  1,
		"gab hab ghba":                 0,
		"gab gbc ca":                   0,
		"gab gba bc ca":                1,
		"gab gba ac cb":                1,
		"gcab gdab geab gfab gba":      0,
		"gcab gdab geab gfab ghab gba": 0,
	} {
		t.Run(nests, func(t *testing.T) {
			in := checked(t)
			var locks ['z']synchronized.RWMutex
			for nest := range strings.FieldsSeq(nests) {
				var nested []sync.Locker
				for _, name := range nest {
					if name == 'r' {
						nested = append(nested, locks['g'].RLocker())
					} else {
						nested = append(nested, &locks[name])
					}
				}
				nestLocks(nested...)
			}
			locktest.Equal(t, "the number of reports", len(in.of()), want)
		})
	}
}

func TestG4_AHoldThatIsPassedOnOrdersNothing(t *testing.T) {
	t.Run("taken again before its release", func(t *testing.T) {
		in := checked(t)
		var outer, inner synchronized.Mutex
		outer.Lock()
		inner.Lock()
		ctx, cancel := context.WithTimeout(t.Context(), soon)
		defer cancel()
		locktest.Is(t, outer.LockContext(neverDoneAtFirst{ctx, new(bool)}), context.DeadlineExceeded)
		in.wantNone()
	})
	for name, passed := range map[string]sync.Locker{"Mutex": new(synchronized.Mutex), "RWMutex,read": new(synchronized.RWMutex).RLocker()} {
		t.Run(name, func(t *testing.T) {
			in := checked(t)
			var other synchronized.Mutex
			passed.Lock()
			nestLocks(&other)
			locktest.Elsewhere(t, passed.Unlock)
			nestLocks(&other, passed)
			in.wantNone()
			nestLocks(passed, &other) // This hold stays with its taker.
			in.only(synchronized.OrderInversion)
		})
	}
	t.Run("once seen", func(t *testing.T) {
		in := checked(t)
		var other synchronized.Mutex
		for round := range 2 {
			passed := new(synchronized.Mutex)
			if round == 1 {
				nestLocks(&other, passed)
			}
			passed.Lock()
			nestLocks(&other)
			locktest.Elsewhere(t, passed.Unlock)
		}
		in.wantNone()
	})
}

func TestG4_ReentryAndTryLockRaiseNoAlarm(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		in := checked(t)
		var inner synchronized.Mutex
		nestLocks(l, &inner)
		inner.Do(func() {
			if l.TryLock() {
				l.Unlock()
			}
		})
		if _, ok := l.(reentrantLock); ok {
			nestLocks(l, &inner, l)
		}
		in.wantNone()
	})
	in := checked(t)
	var rw synchronized.RWMonitor
	var inner synchronized.Mutex
	nestLocks(&rw, &inner, &rw, rw.RLocker())
	nestLocks(rw.RLocker(), &inner, rw.RLocker())
	in.wantNone()
}

func TestG4_ATriedLockIsStillHeld(t *testing.T) {
	var rwMutex synchronized.RWMutex
	var rwMonitor synchronized.RWMonitor
	mutex, key := new(synchronized.Mutex), crowdedKey(t, 0)
	for name, c := range map[string]struct {
		try func() bool
		l   sync.Locker
	}{
		"Mutex": {mutex.TryLock, mutex}, "Keyed": {key.TryLock, key},
		"RWMutex": {rwMutex.TryLock, &rwMutex}, "RWMutex,read": {rwMutex.TryRLock, rwMutex.RLocker()},
		"RWMonitor": {rwMonitor.TryLock, &rwMonitor}, "RWMonitor,read": {rwMonitor.TryRLock, rwMonitor.RLocker()},
	} {
		t.Run(name, func(t *testing.T) {
			in := checked(t)
			var inner synchronized.Mutex
			locktest.Equal(t, "the try", c.try(), true)
			nestLocks(&inner)
			c.l.Unlock()
			nestLocks(&inner, c.l)
			in.only(synchronized.OrderInversion)
		})
	}
}

func TestG4_DoAll(t *testing.T) {
	in := checked(t)
	nothing := func() error { return nil }
	classes := []*synchronized.Class{eagerClass(), eagerClass()}
	monitors := make([]synchronized.Monitor, 4)
	for i, class := range []int{0, 1, 1, 0} { // DoAll takes the classes in both orders.
		monitors[i].SetClass(classes[class])
	}
	var keyed synchronized.Keyed[int]
	for _, pair := range [][2]int{{0, 1}, {2, 3}, {1, 0}} {
		a, b := &monitors[pair[0]], &monitors[pair[1]]
		locktest.Is(t, synchronized.DoAll(t.Context(), []any{a, b}, nothing), nil)
		locktest.Is(t, keyed.DoAll(t.Context(), pair[:], nothing), nil)
	}
	nestLocks(keyLock[int]{&keyed, 0}, keyLock[int]{&keyed, 1})
	nestLocks(keyLock[int]{&keyed, 3}, keyLock[int]{&keyed, 2})
	in.wantNone()

	// What is held around a DoAll, or taken inside one, is the caller's doing.
	var outer, inner synchronized.Mutex
	outer.Do(func() {
		_ = keyed.DoAll(t.Context(), []int{5, 6}, func() error { return inner.DoContext(t.Context(), nothing) })
	})
	nestLocks(keyLock[int]{&keyed, 5}, &outer)
	in.only(synchronized.OrderInversion)
	nestLocks(&inner, keyLock[int]{&keyed, 6})
	locktest.Equal(t, "the number of reports", len(in.of()), 2)
}

// Nothing leads from one of these locks to the next, so each needs its own edge.
func TestG4_EveryLockOfALargeSetComesBeforeTheNext(t *testing.T) {
	const n = 12
	var keys []int
	for key := range n {
		keys = append(keys, key)
	}
	for name, holdAll := range map[string]func(*synchronized.Keyed[int], func()){
		"DoAll": func(keyed *synchronized.Keyed[int], f func()) {
			_ = keyed.DoAll(t.Context(), keys, func() error { f(); return nil })
		},
		"TryLock": func(keyed *synchronized.Keyed[int], f func()) {
			for _, key := range keys {
				keyed.TryLock(key)
				defer keyed.Unlock(key)
			}
			f()
		},
	} {
		for _, key := range keys {
			t.Run(fmt.Sprint(name, ",", key), func(t *testing.T) {
				in := checked(t)
				var keyed synchronized.Keyed[int]
				var inner synchronized.Mutex
				holdAll(&keyed, func() { nestLocks(&inner) })
				nestLocks(&inner, keyLock[int]{&keyed, key})
				in.only(synchronized.OrderInversion)
			})
		}
	}
}

func TestG4_TheDeepestCallsKeepTheirSite(t *testing.T) {
	in := checked(t)
	o, m, obj := synchronized.NewOwner("guest"), new(synchronized.Monitor), new(int)
	nothing := func() error { return nil }
	sites := [...]string{lineBelow(1), lineBelow(2)}
	_ = o.DoAll(t.Context(), []any{m}, func() error { return o.DoAll(t.Context(), []any{obj}, nothing) })
	_ = o.DoAll(t.Context(), []any{obj}, func() error { return o.DoAll(t.Context(), []any{m}, nothing) })
	for i, p := range in.only(synchronized.OrderInversion).Parties {
		locktest.Equal(t, "the sites", topLine(p.HeldAt)+" "+topLine(p.Stack), sites[1-i]+" "+sites[1-i])
	}
}

func TestG4_Classes(t *testing.T) {
	in := checked(t)
	users, groups := synchronized.NewClass("user", synchronized.ClassOptions{}), synchronized.NewClass("group", synchronized.ClassOptions{})
	of := func(c *synchronized.Class) *synchronized.Mutex {
		m := new(synchronized.Mutex)
		m.SetClass(c)
		return m
	}
	a, b, c := of(users), of(users), of(users)
	nestLocks(a, b)
	nestLocks(b, c)
	nestLocks(of(users), of(groups))
	runtime.GC() // What is known of a class outlives its locks.
	in.wantNone()

	nestLocks(of(groups), of(users))
	wantText(t, in.only(synchronized.OrderInversion).String(), `(class "user")`, `(class "group")`, "count as one")
	c.Do(func() { nestLocks(a) }) // Another line, for another report.
	locktest.Equal(t, "the locks in the second report", len(in.of()[1].Parties), 3)
	runtime.KeepAlive(b)
}

func TestG4_WaitTakesTheMonitorAgain(t *testing.T) {
	ended := func() context.Context {
		ctx, cancel := context.WithTimeout(t.Context(), soon)
		t.Cleanup(cancel)
		return neverDoneAtFirst{ctx, new(bool)}
	}
	var rw synchronized.RWMonitor
	m, key := new(synchronized.Monitor), crowdedKey(t, 0)
	for name, c := range map[string]struct {
		l    sync.Locker
		wait func(context.Context) error
	}{
		"Monitor": {m, m.WaitContext}, "Keyed": {key, key.WaitContext},
		"Cond": {m, synchronized.NewCond(m).WaitContext}, "Cond,RWMonitor": {&rw, synchronized.NewCond(&rw).WaitContext},
	} {
		t.Run(name, func(t *testing.T) {
			in := checked(t)
			var outer, inner synchronized.Mutex
			outer.Lock()
			c.l.Lock()
			_ = c.wait(ended())
			in.wantNone()
			outer.Unlock() // Or it would keep the two orders apart.
			inner.Lock()
			_ = c.wait(ended()) // It takes c.l while it holds inner.
			in.only(synchronized.OrderInversion)
			inner.Unlock()
			c.l.Unlock()
		})
	}
}

// neverDoneAtFirst lets a wait begin, however late it is.
type neverDoneAtFirst struct {
	context.Context
	asked *bool
}

func (c neverDoneAtFirst) Err() error {
	if !*c.asked {
		*c.asked = true
		return nil
	}
	return c.Context.Err()
}

func TestG4_RecursiveRead(t *testing.T) {
	in := checked(t)
	var rw synchronized.RWMutex
	rw.RLock()
	locktest.Elsewhere(t, func() { nestLocks(rw.RLocker()) })
	locktest.Equal(t, "TryRLock", rw.TryRLock(), true)
	rw.RUnlock()
	rw.RUnlock()
	nestLocks(rw.RLocker())
	in.wantNone()

	first, second := lineBelow(2), lineBelow(3)
	twice := func() {
		rw.RLock()
		rw.RLock()
		repeat(2, rw.RUnlock)
	}
	twice()
	repeat(2, twice)
	p := in.only(synchronized.RecursiveRead).Parties[0]
	locktest.Equal(t, "the first site", topLine(p.HeldAt), first)
	locktest.Equal(t, "the second site", topLine(p.Stack), second)
}

func TestG4_AHoldReleasedElsewhereIsOver(t *testing.T) {
	locks := map[string]sync.Locker{"RWMutex,read": new(synchronized.RWMutex).RLocker()}
	for name, l := range unsureLocks() {
		locks[name] = l
	}
	locks["Mutex,biased"] = func() sync.Locker {
		m := new(synchronized.Mutex)
		m.SetClass(eagerClass())
		return m
	}()
	for name, l := range locks {
		t.Run(name, func(t *testing.T) {
			in := checked(t)
			var other synchronized.Mutex
			l.Lock()
			locktest.Elsewhere(t, l.Unlock)
			nestLocks(&other)
			nestLocks(&other, l)
			in.wantNone()
		})
	}
}

func TestG4_AcquireForWorkers(t *testing.T) {
	in := checked(t)
	var keyed synchronized.Keyed[int]
	for _, keys := range [][]int{{1, 2}, {2, 1}} {
		var releases []func()
		for _, key := range keys {
			release, _ := keyed.Acquire(t.Context(), key)
			releases = append(releases, release)
		}
		locktest.Together(t, len(releases), func(i int) { releases[i]() })
	}
	in.wantNone()
}

func TestG6_TheChecksKeepNothingAlive(t *testing.T) {
	checked(t)
	type guarded struct {
		synchronized.Monitor
		mu    synchronized.Mutex
		rw    synchronized.RWMutex
		keyed synchronized.Keyed[*[64]byte]
	}
	var root synchronized.Mutex
	var alive []func() bool
	for _, leak := range []bool{false, true} {
		g, key, obj := new(guarded), new([64]byte), new([64]byte)
		class := eagerClass()
		g.mu.SetClass(class)
		locks := []sync.Locker{g, &g.mu, g.rw.RLocker(), keyLock[*[64]byte]{&g.keyed, key}}
		nestLocks(append([]sync.Locker{&root, objectLock{obj}}, locks...)...)
		for _, l := range locks {
			if leak {
				l.Lock()
			}
		}
		alive = append(alive, isAlive(g), isAlive(key), isAlive(obj), isAlive(class))
	}
	for i, alive := range alive {
		locktest.Collected(t, fmt.Sprint("value ", i, " is freed"), func() bool { return !alive() })
	}
}

func isAlive[T any](p *T) func() bool {
	w := weak.Make(p)
	return func() bool { return w.Value() != nil }
}

func TestG6_AResetLockInheritsNothing(t *testing.T) {
	in := checked(t)
	var other synchronized.Mutex
	var locks struct {
		mutex     synchronized.Mutex
		monitor   synchronized.Monitor
		rwMutex   synchronized.RWMutex
		rwMonitor synchronized.RWMonitor
		keyed     synchronized.Keyed[int]
	}
	all := []sync.Locker{&locks.mutex, &locks.monitor, &locks.rwMutex, &locks.rwMonitor, keyLock[int]{&locks.keyed, 0}}
	nestLocks(append(all, &other)...)
	reset(&locks)
	for _, l := range all {
		nestLocks(&other, l)
	}
	in.wantNone()
}

func reset[T any](p *T) { *p = *new(T) }

func TestG6_ANewObjectAtAnOldAddressInheritsNothing(t *testing.T) {
	var keyed synchronized.Keyed[*[48]byte]
	for name, lockOf := range map[string]func(*[48]byte) sync.Locker{
		"as an object": func(obj *[48]byte) sync.Locker { return objectLock{obj} },
		"as a key":     func(obj *[48]byte) sync.Locker { return keyLock[*[48]byte]{&keyed, obj} },
	} {
		t.Run(name, func(t *testing.T) {
			in := checked(t)
			var other synchronized.Mutex
			// Live neighbours keep the old objects' memory for their size, and
			// keeping every new one uses up whatever else is free.
			var kept []*[48]byte
			var alive []func() bool
			old := map[string]bool{}
			for range 1000 {
				obj := new([48]byte)
				kept, alive = append(kept, new([48]byte)), append(alive, isAlive(obj))
				old[fmt.Sprintf("%p", obj)] = true
				nestLocks(lockOf(obj), &other)
			}
			locktest.Collected(t, "the old objects are freed", func() bool {
				return !slices.ContainsFunc(alive, func(alive func() bool) bool { return alive() })
			})
			locktest.Collected(t, "an address is reused", func() (reused bool) {
				for range 10_000 {
					obj := new([48]byte)
					if kept = append(kept, obj); old[fmt.Sprintf("%p", obj)] {
						reused = true
						nestLocks(&other, lockOf(obj))
					}
				}
				return reused
			})
			in.wantNone()

			same := lockOf(new([48]byte))
			nestLocks(same, &other)
			nestLocks(&other, same)
			in.only(synchronized.OrderInversion)
			runtime.KeepAlive(same)
		})
	}
}

func TestG6_AnObjectThatIsNeverNestedLeavesNothing(t *testing.T) {
	checked(t)
	objs := make([]int32, 20_000)
	before := liveBytes(t)
	for i := range objs {
		synchronized.Do(&objs[i], func() {})
	}
	if left := liveBytes(t) - before; left > int64(10*len(objs)) {
		t.Errorf("%d bytes remain", left)
	}
	runtime.KeepAlive(objs)
}

func TestG6_NoCycleThroughADeadLock(t *testing.T) {
	in := checked(t)
	var a, b synchronized.Mutex
	between := new(synchronized.Mutex)
	nestLocks(&a, between)
	nestLocks(between, &b)
	alive := isAlive(between)
	locktest.Collected(t, "the lock is freed", func() bool { return !alive() })
	nestLocks(&b, &a)
	in.wantNone()
}

// If the cost of an edge grew with their number, this would not end.
func TestG6_AMillionShortLivedLocks(t *testing.T) {
	n := 1_000_000
	if testing.Short() || sys.Race {
		n = 40_000
	}
	in := checked(t)
	var a, b, root synchronized.Mutex
	var keyed synchronized.Keyed[int]
	nestLocks(&a, &b)
	before := liveBytes(t)
	for i := range n {
		switch i % 4 {
		case 0:
			nestLocks(&root, new(synchronized.Mutex))
		case 1:
			nestLocks(new(synchronized.Monitor), &root)
		case 2:
			nestLocks(&root, objectLock{new([2]*int)})
		case 3:
			nestLocks(&root, keyLock[int]{&keyed, i})
		}
	}
	if grown := liveBytes(t) - before; grown > 24<<20 {
		t.Errorf("the checker has grown by %d bytes", grown)
	}
	in.wantNone()
	nestLocks(&b, &a) // The flood has not washed this out.
	in.only(synchronized.OrderInversion)
}
