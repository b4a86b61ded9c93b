package guarded

import "sync"

type Wordings struct {
	mu                sync.Mutex     // guards listed, alsoListed and the cache
	protected         map[string]int // Protected by mu.
	macro             int            // GUARDED_BY(mu)
	listed            int
	alsoListed, cache int
	unlisted          int

	// rw protects the following fields.
	rw    sync.RWMutex
	first int
	// second has a comment of its own.
	second int
	fixed  int // It never changes.

	apart int

	pair    sync.Mutex // guards the next two fields
	a, b, c int

	some   sync.Mutex // guards writes to partly
	partly int
}

func (w *Wordings) Set() {
	w.mu.Lock()
	w.protected["a"], w.macro, w.listed, w.alsoListed, w.unlisted = 1, 1, 1, 1, 1
	w.mu.Unlock()
	w.rw.Lock()
	w.first, w.second, w.fixed, w.apart = 1, 1, 1, 1
	w.rw.Unlock()
	w.pair.Lock()
	w.a, w.b, w.c = 1, 1, 1
	w.pair.Unlock()
	w.some.Lock()
	w.partly = 1
	w.some.Unlock()
}

func (w *Wordings) Protected() int  { return w.protected["a"] } // want `w.protected is read without w.mu`
func (w *Wordings) Macro() int      { return w.macro }          // want `w.macro is read without w.mu`
func (w *Wordings) Listed() int     { return w.listed }         // want `w.listed is read without w.mu`
func (w *Wordings) AlsoListed() int { return w.alsoListed }     // want `w.alsoListed is read without w.mu`
func (w *Wordings) First() int      { return w.first }          // want `w.first is read without w.rw`
func (w *Wordings) Second() int     { return w.second }         // want `w.second is read without w.rw`
func (w *Wordings) B() int          { return w.b }              // want `w.b is read without w.pair`

func (w *Wordings) Others() []int {
	return []int{
		w.unlisted, w.fixed, w.apart, w.c, w.partly,
	}
}

// The code doesn't bear this comment out.
type Loose struct {
	mu       sync.Mutex // protects the following
	constant int
	owned    int
	often    int
}

func (l *Loose) Start() { go l.run() }

func (l *Loose) run() {
	l.mu.Lock()
	l.owned = l.constant
	l.mu.Unlock()
	println(l.owned, l.constant)
}

func (l *Loose) Set()     { l.mu.Lock(); l.often++; l.mu.Unlock() }
func (l *Loose) One() int { return l.often }
func (l *Loose) Two() int { return l.often }

type Pausing struct {
	mu            sync.Mutex // guards result and state
	result, state int
	done          chan bool
}

func (p *Pausing) Set() { p.mu.Lock(); p.result, p.state = 1, 1; p.mu.Unlock() }

func (p *Pausing) Result() int { <-p.done; return p.result }

func (p *Pausing) Flush() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mu.Unlock()
	println(p.state)
	p.mu.Lock()
}
