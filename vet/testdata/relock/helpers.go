package relock

import (
	"sync"

	"github.com/go-synchronized/synchronized/vet/testdata/relock/store"
)

func Audit(l, other *store.Ledger) {
	l.BeginRead()
	other.Grow()
	l.Grow() // want `l.mu is locked for writing while it is held for reading, by Grow`
	l.EndRead()
	l.Grow()
}

func Stocktake() {
	store.LockStock()
	defer store.UnlockStock()
	store.Recount() // want `stocktakeMu is locked again while it is held, by Recount`
}

func AuditLater(l *store.Ledger, run func(func())) {
	l.BeginRead()
	run(l.EndRead)
	l.Grow()
}

func Sell(t *store.Till) {
	t.Open()
	store.Sale{Till: t}.Ring()
	t.Open()
	t.Shut()
}

func note(mu *sync.Mutex, notes *[]string) {
	mu.Lock()
	defer mu.Unlock()
	*notes = append(*notes, "")
}

func NoteTwice(mu *sync.Mutex, notes *[]string) {
	mu.Lock()
	note(mu, notes) // want `mu is locked again while it is held, by note`
	mu.Unlock()
	mu.Lock()
	note(mu, notes) // want `mu is locked again while it is held, by note`
	mu.Unlock()
}

func Nest() {
	store.Transact(func() { // want `writerMu can still be held when it is locked again, by Transact -> f -> Transact`
		store.Transact(func() {})
	})
}
