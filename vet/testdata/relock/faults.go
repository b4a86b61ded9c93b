package relock

import (
	"fmt"
	"log"
	"sort"
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/vet/testdata/relock/store"
)

type T struct {
	mu sync.Mutex
	rw sync.RWMutex
	n  int
}

func (t *T) Inc() { t.mu.Lock(); t.n++; t.mu.Unlock() }

func (t *T) Get() int { t.rw.RLock(); defer t.rw.RUnlock(); return t.n }

func (t *T) Twice() {
	t.mu.Lock()
	t.mu.Lock() // want `t.mu is locked again while it is held; that deadlocks`
}

func (t *T) Loop(list []int) {
	for _, n := range list {
		t.mu.Lock() // want `t.mu can still be held when it is locked again`
		if n < 0 {
			continue
		}
		t.mu.Unlock()
	}
}

func (t *T) LoopWithCases(c chan int) {
	for {
		switch n := <-c; n {
		case 1, 2:
			t.mu.Lock() // want `t.mu can still be held`
			if n == t.n {
				continue
			}
			t.mu.Unlock()
		default:
			return
		}
	}
}

func (t *T) DeferInLoop(list []int) {
	for range list {
		t.mu.Lock() // want `t.mu can still be held`
		defer t.mu.Unlock()
	}
}

func (t *T) OneBranch(done bool) {
	t.mu.Lock()
	if done {
		t.mu.Unlock()
	}
	t.mu.Lock() // want `t.mu can still be held`
	t.mu.Unlock()
}

func bump(t *T) { t.Inc() }

func (t *T) Calls() {
	t.mu.Lock()
	defer t.mu.Unlock()
	bump(t) // want `t.mu is locked again while it is held, by bump -> Inc -> t.mu.Lock; that deadlocks`
}

func (t *T) Deferred() {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.Inc() // want `t.mu is locked again`
}

func (t *T) Closure() {
	inc := func() { t.Inc() }
	t.mu.Lock()
	inc() // want `t.mu is locked again`
	t.mu.Unlock()
	t.mu.Lock()
	(*T).Inc(t) // want `t.mu is locked again`
	t.mu.Unlock()
}

func (t *T) with(f func()) { t.mu.Lock(); defer t.mu.Unlock(); f() }

func (t *T) Callback() {
	t.with(t.Inc) // want `t.mu is locked again while it is held, by with -> f -> t.mu.Lock`
}

func (t *T) Sorts(list []int) {
	t.rw.Lock()
	defer t.rw.Unlock()
	sort.Search(len(list), func(i int) bool { return list[i] > t.Get() }) // want `t.rw is locked again`
}

func (t *T) Nested() int {
	t.rw.RLock()
	defer t.rw.RUnlock()
	return t.Get() // want `t.rw is locked for reading while it is held for reading, by Get -> t.rw.RLock; that deadlocks if a writer`
}

func (t *T) Upgrade() {
	t.rw.RLock()
	defer t.rw.RUnlock()
	t.rw.Lock() // want `t.rw is locked for writing while it is held for reading; that deadlocks`
	t.rw.Unlock()
}

func (t *T) flush(needLock bool) {
	if needLock {
		t.Inc()
	}
}

func (t *T) WrongFlag() {
	t.mu.Lock()
	t.flush(true) // want `t.mu is locked again`
	t.mu.Unlock()
}

func move(from, to *T) { from.mu.Lock(); to.mu.Lock(); to.mu.Unlock(); from.mu.Unlock() }

func SameArguments(t *T) { move(t, t) } // want `from.mu is locked again`

type Base struct{ sync.Mutex }

func (b *Base) Reset() { b.Lock(); b.Unlock() }

type Outer struct{ Base }

func (o *Outer) Embedded() {
	o.Lock()
	defer o.Unlock()
	o.Reset() // want `o is locked again while it is held, by Reset -> b.Lock`
}

func OtherPackage(s *store.Store) {
	s.Mu.Lock()
	s.Len() // want `s.Mu is locked again while it is held, by Len -> count -> s.Mu.Lock`
	s.Mu.Unlock()
	s.Each(func(k string) { s.Add(k) }) // want `s.inner is locked for writing while it is held for reading, by Each -> f -> Add`
}

type listener interface{ changed() }

type Server struct {
	mu       sync.Mutex
	listener listener
	onClose  func()
	conns    []*Conn
}

type Conn struct {
	server *Server
	onDrop func()
}

func NewServer() *Server {
	s := &Server{}
	s.listener = s
	s.onClose = func() { s.changed() }
	return s
}

func (s *Server) Accept() { s.conns = append(s.conns, &Conn{server: s, onDrop: s.changed}) }

func (s *Server) changed() { s.mu.Lock(); s.mu.Unlock() }

func (c *Conn) close() { c.server.changed() }

func (s *Server) Close() {
	s.mu.Lock()
	s.listener.changed() // want `s.mu is locked again`
	s.mu.Unlock()
	s.mu.Lock()
	s.onClose() // want `s.mu is locked again`
	s.mu.Unlock()
	for _, c := range s.conns {
		s.mu.Lock()
		c.close() // want `s.mu is locked again while it is held, by close -> changed`
		s.mu.Unlock()
		s.mu.Lock()
		c.onDrop() // want `s.mu is locked again`
		s.mu.Unlock()
	}
}

var once sync.Once

func setUp() { once.Do(func() {}) }

func Once() { once.Do(setUp) } // want `once is entered again from its own function`

func (t *T) String() string { t.mu.Lock(); defer t.mu.Unlock(); return "t" }

type Failure struct{ mu sync.Mutex }

func (f *Failure) Error() string { f.mu.Lock(); defer f.mu.Unlock(); return "failed" }

func (t *T) Prints() {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Println(t) // want `t.mu is locked again`
}

func (t *T) Formats(f *Failure) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	log.Printf("%d%% of %v", t.n, t) // want `t.mu is locked again while it is held, by Printf's call of String`
	f.mu.Lock()
	defer f.mu.Unlock()
	return fmt.Errorf("t: %w", f) // want `f.mu is locked again while it is held, by Errorf's call of Error`
}

func Ours(m *synchronized.Mutex, rw *synchronized.RWMonitor) {
	m.Do(func() { m.Do(func() {}) }) // want `m is locked again`
	rw.RLock()
	rw.Lock() // want `rw is locked for writing while it is held for reading; that fails with ErrUpgrade`
}

func (s *Server) Refuse() {
	c := &Conn{server: s}
	s.mu.Lock()
	defer s.mu.Unlock()
	c.close() // want `s.mu is locked again`
}

func (t *T) GivesNoKey() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sign(nil) // want `t.mu is locked again`
}

func MutexAsLocker(mu *sync.Mutex) {
	under(mu, func() { mu.Lock() }) // want `l is locked again`
}
