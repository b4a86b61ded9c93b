// Package parts has types with a channel or a WaitGroup inside, for the heldwait cases to import.
package parts

import "sync"

type Event struct{ fired chan struct{} }

func NewEvent() *Event                 { return &Event{make(chan struct{})} }
func (e *Event) Fire()                 { close(e.fired) }
func (e *Event) Done() <-chan struct{} { return e.fired }
func (e *Event) Await()                { <-e.fired }

type Group struct {
	mu      sync.Mutex
	members sync.WaitGroup
}

func (g *Group) Enter() { g.mu.Lock(); g.members.Add(1); g.mu.Unlock() }
func (g *Group) Leave() { g.members.Done() }
func (g *Group) Drain() { g.mu.Lock(); g.members.Wait(); g.mu.Unlock() }

type Watcher struct {
	mu      sync.Mutex
	changes chan string
}

func NewWatcher() *Watcher                { return &Watcher{changes: make(chan string)} }
func (w *Watcher) Changes() <-chan string { return w.changes }
func (w *Watcher) Add(string)             { w.mu.Lock(); w.mu.Unlock() }
func (w *Watcher) Touch(name string)      { w.mu.Lock(); w.changes <- name; w.mu.Unlock() }

type Pool struct {
	mu    sync.Mutex
	onAdd func()
}

func (p *Pool) OnAdd(f func()) { p.onAdd = f }
func (p *Pool) Add()           { p.mu.Lock(); p.onAdd(); p.mu.Unlock() }
func (p *Pool) Count()         { p.mu.Lock(); p.mu.Unlock() }

type Queue struct {
	mu    sync.Mutex
	items chan int
	quit  chan struct{}
}

func NewQueue() *Queue             { return &Queue{items: make(chan int), quit: make(chan struct{})} }
func (q *Queue) Items() <-chan int { return q.items }
func (q *Queue) Close()            { close(q.quit); q.mu.Lock(); q.mu.Unlock() }

func (q *Queue) Put(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	select {
	case q.items <- n:
	case <-q.quit:
	}
}

type Session struct {
	mu     sync.Mutex
	open   bool
	closed sync.WaitGroup
}

func (s *Session) Ping() { s.mu.Lock(); s.mu.Unlock() }

func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open {
		s.open = false
		s.closed.Done()
	}
	s.closed.Wait()
}

func Spawn(group *sync.WaitGroup, work func()) { group.Go(work) }

type Gang struct{ sync.WaitGroup }

func (g *Gang) Hire(work func()) { g.Go(work) }

type Ringer struct {
	hearer interface{ Hear() }
	rope   chan bool
}

func NewRinger(hearer interface{ Hear() }) *Ringer {
	r := &Ringer{hearer, make(chan bool)}
	go r.ring()
	return r
}

func (r *Ringer) ring() {
	for range r.rope {
		r.hearer.Hear()
	}
}

func (r *Ringer) Pull() { r.rope <- true }

func (r *Ringer) Nudge() {
	select {
	case r.rope <- true:
	default:
	}
}
