package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// Several goroutines make random calls, one at a time, and each outcome is
// compared with a model. The bubble says when everyone has come to rest.
func TestRandomCallsMatchTheModel(t *testing.T) {
	seeds := uint64(12)
	if testing.Short() {
		seeds = 2
	}
	each(t, func(t *testing.T, _ anyLock, s subject) {
		if s.visited {
			return
		}
		if _, ok := s.is.(*guardedLock); ok {
			diagnose(t, synchronized.Diagnostics{}) // This takes the reports of its entering itself.
		}
		for seed := range seeds {
			synctest.Test(t, func(t *testing.T) {
				m := &model{t: t, fair: s.fair, rng: rand.New(rand.NewPCG(seed, 0))}
				for i := range 4 {
					m.parties = append(m.parties, &party{Actor: locktest.NewActor(t), name: string(rune('A' + i))})
				}
				m.parties[0].Do(func() { m.lock = s.make(t) })
				_, m.reentrant = m.lock.(reentrantLock)
				_, m.guarded = m.lock.(*guardedLock)
				for i := 0; i < 150 && !t.Failed(); i++ {
					m.step()
				}
				for !t.Failed() && m.windDown() {
				}
				if t.Failed() {
					t.Fatalf("seed %d: %s", seed, strings.Join(m.log, " "))
				}
			})
		}
	})
}

type party struct {
	*locktest.Actor
	name          string
	writes, reads int

	// These describe its call in progress, if cancel is set.
	cancel   func()
	wants    int   // write holds; 0 for a read hold
	isWait   bool  // the call takes the lock even if it is cancelled
	expected error // what the call is to return
	returned atomic.Bool
	err      error
}

type model struct {
	t                        *testing.T
	rng                      *rand.Rand
	log                      []string
	lock                     anyLock
	fair, reentrant, guarded bool

	parties           []*party
	entering, waiting []*party
}

func (m *model) note(p *party, call string) { m.log = append(m.log, p.name+"."+call) }

func (m *model) anyOther(p *party, is func(*party) bool) bool {
	return slices.ContainsFunc(m.parties, func(q *party) bool { return (q != p || !m.reentrant) && is(q) })
}

func (m *model) canWrite(p *party) bool {
	return !m.anyOther(p, func(q *party) bool { return q.writes+q.reads > 0 })
}

func (m *model) canShare(p *party) bool {
	return !m.anyOther(p, func(q *party) bool { return q.writes > 0 })
}

func (m *model) canRead(p *party) bool {
	writerWaits := slices.ContainsFunc(m.entering, func(q *party) bool { return q.wants > 0 })
	return m.canShare(p) && (!writerWaits || m.reentrant && p.writes+p.reads > 0)
}

func (m *model) step() {
	p := m.parties[m.rng.IntN(len(m.parties))]
	if p.cancel != nil {
		if m.rng.IntN(4) == 0 {
			m.cancel(p)
		}
		return
	}
	calls := []func(*party){m.enter, m.enter, m.exit, m.exit, m.exit, m.streak}
	if _, ok := m.lock.(anyMonitor); ok {
		calls = append(calls, m.wait, m.notify)
	}
	if _, ok := m.lock.(rwLock); ok {
		calls = append(calls, m.read, m.read, m.unread, m.unread, m.unread)
	}
	calls[m.rng.IntN(len(calls))](p)
	m.settle()
}

// windDown takes one step towards an idle lock, if there is one to take.
func (m *model) windDown() bool {
	for _, p := range m.parties {
		switch {
		case p.cancel != nil && (!p.isWait || slices.Contains(m.waiting, p)):
			m.cancel(p)
		case p.cancel == nil && p.writes > 0:
			m.exit(p)
		case p.cancel == nil && p.reads > 0:
			m.unread(p)
		default:
			continue
		}
		m.settle()
		return true
	}
	return false
}

func (m *model) enter(p *party) {
	if m.reentrant && p.reads > 0 && p.writes == 0 {
		m.note(p, "upgrade")
		p.Do(func() { wantNoUpgrade(m.t, m.lock) })
		return
	}
	if m.guarded && p.writes > 0 {
		m.note(p, "again")
		p.Do(func() { locktest.Is(m.t, m.lock.DoContext(m.t.Context(), succeed), synchronized.ErrDeadlock) })
		return
	}
	if m.acquire(p, "Lock", m.canWrite(p), 1, m.lock.Lock, m.lock.TryLock, m.lock.LockContext) {
		p.writes++
	}
}

func (m *model) read(p *party) {
	rw := m.lock.(rwLock)
	if m.acquire(p, "RLock", m.canRead(p), 0, rw.RLock, rw.TryRLock, rw.RLockContext) {
		p.reads++
	}
}

// acquire makes one of three calls, and reports whether p now has a new hold.
func (m *model) acquire(p *party, name string, free bool, wants int, plain func(), try func() bool, cancellable func(context.Context) error) bool {
	switch way := m.rng.IntN(3); {
	case way == 0:
		m.note(p, "Try"+name)
		p.Do(func() { locktest.Equal(m.t, "Try"+name, try(), free) })
	case free && way == 1:
		m.note(p, name)
		p.Do(plain)
	case free:
		m.note(p, name+"Context")
		p.Do(func() { locktest.Is(m.t, cancellable(m.t.Context()), nil) })
	default:
		m.note(p, name+"Context(blocks)")
		m.start(p, wants, false, cancellable)
		m.entering = append(m.entering, p)
		synctest.Wait()
		locktest.Equal(m.t, "whether the call returned", p.returned.Load(), false)
	}
	return free
}

func (m *model) start(p *party, wants int, isWait bool, call func(context.Context) error) {
	ctx, cancel := context.WithCancel(m.t.Context())
	p.cancel, p.wants, p.isWait, p.expected = cancel, wants, isWait, nil
	p.returned.Store(false)
	p.Start(func() {
		p.err = call(ctx)
		p.returned.Store(true)
	})
}

// asHolder has p call f, which must panic unless p is allowed to.
func (m *model) asHolder(p *party, name string, allowed bool, f func()) bool {
	m.note(p, name)
	if allowed {
		p.Do(f)
	} else {
		p.Do(func() { locktest.Panics(m.t, synchronized.ErrNotOwner, f) })
	}
	return allowed
}

// release gives up one of p's holds, or under a mutex's rules anybody's.
func (m *model) release(p *party, name string, f func(), holds func(*party) *int) {
	holder := p
	if i := slices.IndexFunc(m.parties, func(q *party) bool { return *holds(q) > 0 }); i >= 0 && !m.reentrant && *holds(p) == 0 {
		holder = m.parties[i]
	}
	if m.asHolder(p, name, *holds(holder) > 0, f) {
		*holds(holder)--
	}
}

func (m *model) exit(p *party) {
	if m.guarded && p.writes == 0 {
		return // Only its own section's end releases it.
	}
	m.release(p, "Unlock", m.lock.Unlock, func(q *party) *int { return &q.writes })
}

func (m *model) unread(p *party) {
	m.release(p, "RUnlock", m.lock.(rwLock).RUnlock, func(q *party) *int { return &q.reads })
}

// streak is now and then long enough to change the lock's mode.
func (m *model) streak(p *party) {
	n := []int{3, 3, 3, 3, 3, 300, 300, 5000}[m.rng.IntN(8)]
	if rw, ok := m.lock.(rwLock); ok && m.rng.IntN(2) == 0 && m.canRead(p) {
		m.note(p, fmt.Sprint("RLock*", n))
		p.Do(func() { repeat(n, func() { reading(rw, func() {}) }) })
	} else if m.canWrite(p) && p.reads == 0 {
		m.note(p, fmt.Sprint("Do*", n))
		p.Do(func() { repeat(n, func() { m.lock.Do(func() {}) }) })
	}
}

func (m *model) wait(p *party) {
	monitor := m.lock.(anyMonitor)
	if p.writes == 0 {
		m.asHolder(p, "Wait", false, monitor.Wait)
		return
	}
	m.note(p, "WaitContext")
	m.start(p, p.writes, true, monitor.WaitContext)
	p.writes, m.waiting = 0, append(m.waiting, p)
}

func (m *model) notify(p *party) {
	monitor := m.lock.(anyMonitor)
	name, f, n := "Notify", monitor.Notify, min(1, len(m.waiting))
	if m.rng.IntN(3) == 0 {
		name, f, n = "NotifyAll", monitor.NotifyAll, len(m.waiting)
	}
	if m.asHolder(p, name, p.writes > 0, f) {
		m.entering, m.waiting = append(m.entering, m.waiting[:n]...), m.waiting[n:]
	}
}

func without(parties []*party, p *party) []*party {
	return slices.DeleteFunc(parties, func(q *party) bool { return q == p })
}

func (m *model) cancel(p *party) {
	m.note(p, "cancel")
	if slices.Contains(m.waiting, p) {
		m.waiting, m.entering = without(m.waiting, p), append(m.entering, p)
		p.expected = context.Canceled
	} else if !p.isWait {
		m.entering = without(m.entering, p)
		p.expected = context.Canceled
	}
	p.cancel()
	m.settle()
}

// settle checks that those who got in were allowed to, and that those who are
// still queued have a reason to be.
func (m *model) settle() {
	synctest.Wait()
	for _, p := range slices.Clone(m.entering) {
		if !p.returned.Load() {
			continue
		}
		m.note(p, "granted")
		if m.fair && p != m.entering[0] {
			m.t.Errorf("%s overtook %s", p.name, m.entering[0].name)
		}
		if !m.canShare(p) || p.wants > 0 && !m.canWrite(p) {
			m.t.Errorf("%s got a lock that was taken", p.name)
		}
		if p.writes += p.wants; p.wants == 0 {
			p.reads++
		}
		m.entering = without(m.entering, p)
	}
	for _, p := range m.parties {
		entering := slices.Contains(m.entering, p)
		if entering && (p.wants > 0 && m.canWrite(p) || p.wants == 0 && m.canRead(p)) {
			m.t.Errorf("%s is stranded", p.name)
		}
		if p.cancel != nil {
			blocked := entering || slices.Contains(m.waiting, p)
			if p.returned.Load() == blocked || p.returned.Load() && !errors.Is(p.err, p.expected) {
				m.t.Errorf("%s returned: %t, with %v; want %t, with %v", p.name, p.returned.Load(), p.err, !blocked, p.expected)
			}
			if blocked || !p.returned.Load() {
				continue
			}
			p.cancel()
			p.cancel = nil
		}
		if l, ok := m.lock.(reentrantLock); ok {
			p.Do(func() {
				locktest.Equal(m.t, p.name+"'s HoldCount", l.HoldCount(), p.writes)
				if rw, ok := l.(interface{ ReadHoldCount() int }); ok {
					locktest.Equal(m.t, p.name+"'s ReadHoldCount", rw.ReadHoldCount(), p.reads)
				}
			})
		}
	}
}
