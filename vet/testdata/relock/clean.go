package relock

import (
	"fmt"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/vet/testdata/relock/store"
)

func (t *T) InTurn() {
	t.mu.Lock()
	t.mu.Unlock()
	t.Inc()
}

func (t *T) Another(u *T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	u.Inc()
	t.Get()
	move(u, new(T))
}

func (t *T) Elsewhere() {
	t.mu.Lock()
	defer t.mu.Unlock()
	go t.Inc()
	time.AfterFunc(time.Second, t.Inc)
}

func (t *T) DeferredFirst() {
	defer t.Inc()
	t.mu.Lock()
	defer t.mu.Unlock()
}

func (t *T) outside() {
	t.mu.Unlock()
	defer t.mu.Lock()
	t.Inc()
}

func (t *T) passOn(needLock bool) { t.flush(needLock) }

func (t *T) incIfZero() {
	if t.n != 0 {
		return
	}
	t.Inc()
}

func (t *T) RuledOut() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outside()
	t.flush(false)
	t.passOn(false)
	if t.n != 0 {
		t.incIfZero()
	}
	if t.mu.TryLock() {
		panic("not held")
	}
}

func (t *T) SameCondition(list []int, lock bool) {
	for range list {
		if lock {
			t.mu.Lock()
		}
		if lock {
			t.mu.Unlock()
		}
	}
}

func (t *T) OnlyOnce(list []int) {
	have := false
	for range list {
		if !have {
			t.mu.Lock()
			defer t.mu.Unlock()
			have = true
		}
	}
}

func All(list []*T, array *[4]T, i int) {
	for _, t := range list {
		t.mu.Lock()
		defer t.mu.Unlock()
	}
	array[i].rw.Lock()
	i++
	array[i].rw.Lock()
}

func (t *T) NotFormatted() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return fmt.Sprintf("%p %T %d", t, t, t.n)
}

func (t *T) Ignored() {
	t.mu.Lock()
	t.mu.Lock() //synchronized:ignore it is meant to hang
}

// A Tree's parts are of its own type, and a Branch makes the Tree that it points to.
type Tree struct {
	mu       sync.Mutex
	parent   *Tree
	branches []*Branch
}

type Branch struct{ tree *Tree }

func (t *Tree) Grow() { t.branches = append(t.branches, &Branch{tree: &Tree{parent: t}}) }

func (t *Tree) Walk() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, b := range t.branches {
		b.tree.Walk()
	}
	t.parent.mu.Lock()
	t.parent.mu.Unlock()
}

func TwoStores(a, b *store.Store) { a.Each(b.Add) }

func Reentrant(m *synchronized.Monitor, rw *synchronized.RWMonitor, k *synchronized.Keyed[int], t *T) {
	m.Do(func() { m.Do(func() {}) })
	k.Do(1, func() { k.Do(1, func() {}) })
	synchronized.Do(t, func() { synchronized.Do(t, t.Inc) })
	rw.Lock()
	rw.RLock()
	rw.RLock()
	rw.Lock()
}

func (t *T) sign(key *int) {
	if key == nil {
		key = &t.n
		t.Inc()
	}
}

func (t *T) GivesAKey(holder struct{ key *int }) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sign(holder.key)
}

func under(l sync.Locker, f func()) { l.Lock(); defer l.Unlock(); f() }

func MonitorAsLocker(m *synchronized.Monitor) {
	m.Do(func() { under(m, func() {}) })
	under(m, func() { m.Do(func() {}) })
}

func Waits(ours *synchronized.Cond, std *sync.Cond) {
	ours.L.Lock()
	ours.Wait()
	ours.L.Unlock()
	std.L.Lock()
	std.Wait()
	std.L.Unlock()
}

type Box[V any] struct{ mu sync.Mutex }

func (b *Box[V]) yield() { b.mu.Unlock(); b.mu.Lock() }

var box Box[int]

func Yields() { box.mu.Lock(); box.yield(); box.mu.Unlock() }

// A Socket's link leads back to the Socket itself, or else to the listener that accepted it.
type Socket struct {
	mu   sync.Mutex
	link *link
}

type link struct{ parent *Socket }

func (s *Socket) Listen() { s.link = &link{parent: s} }

func (s *Socket) Fail() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.link.detach()
}

func (l *link) detach() {
	if parent := l.parent; parent.link != l {
		parent.mu.Lock()
		parent.mu.Unlock()
	}
}
