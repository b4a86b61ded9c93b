package store

import "sync"

// A Ledger's users lock it through pairs of helpers.
type Ledger struct {
	mu     sync.RWMutex
	height int
}

func (l *Ledger) BeginRead() { l.mu.RLock() }
func (l *Ledger) EndRead()   { l.mu.RUnlock() }

func (l *Ledger) Grow() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.height++
}

var stocktakeMu sync.Mutex

func LockStock()   { stocktakeMu.Lock() }
func UnlockStock() { stocktakeMu.Unlock() }

func Recount() {
	LockStock()
	defer UnlockStock()
}

// A Till has a second way to release its lock, by way of a Sale.
type Till struct{ mu sync.Mutex }

type Sale struct{ Till *Till }

func (t *Till) Open() { t.mu.Lock() }
func (t *Till) Shut() { t.mu.Unlock() }
func (s Sale) Ring()  { s.Till.mu.Unlock() }

// OneWriter says that transactions must take turns.
var OneWriter bool

var writerMu sync.Mutex

func Transact(f func()) {
	if OneWriter {
		writerMu.Lock()
		defer writerMu.Unlock()
	}
	f()
}
