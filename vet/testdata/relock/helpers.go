package relock

import "github.com/go-synchronized/synchronized/vet/testdata/relock/store"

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
