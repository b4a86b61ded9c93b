package guarded

import "sync"

type Ledger struct {
	mu      sync.Mutex
	entries int
	rows    []func() // guarded by mu
	title   string
}

// post adds an entry. The caller must hold l.mu.
func (l *Ledger) post() { l.entries++ }

func (l *Ledger) countLocked() int { return l.entries }

// name has a comment that is out of date. l.mu must be held.
func (l *Ledger) name() string { return l.title }

func (l *Ledger) Careful() (int, string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.post()
	l.post()
	l.runLocked()
	return l.countLocked(), l.name()
}

func (l *Ledger) Careless() (int, string) {
	l.post()                         // want `post is called without l.mu, which it asks its callers to hold`
	return l.countLocked(), l.name() // want `countLocked is called without l.mu`
}

func NewLedger() *Ledger {
	l := &Ledger{}
	l.post()
	return l
}

func (l *Ledger) runLocked() {
	for i := range l.rows {
		l.mu.Unlock()
		l.mu.Lock()
		l.rows[i] = nil
	}
}

func (l *Ledger) ForksAndJoins() {
	var wg sync.WaitGroup
	l.mu.Lock()
	defer l.mu.Unlock()
	wg.Go(func() { l.rows[0]() })
	wg.Wait()
}

func (l *Ledger) JoinsTooLate() {
	var wg sync.WaitGroup
	l.mu.Lock()
	wg.Go(func() { l.rows[0]() }) // want `a new goroutine holds no locks`
	l.mu.Unlock()
	wg.Wait()
}

type Outcome struct {
	wg  sync.WaitGroup
	mu  sync.Mutex // protects err
	err error
}

func (o *Outcome) Fail(err error) { o.mu.Lock(); o.err = err; o.mu.Unlock() }

func (o *Outcome) Err() error { o.wg.Wait(); return o.err }
