package unreleased

import "github.com/go-synchronized/synchronized/vet/testdata/unreleased/vault"

type Bursar struct {
	tally vault.Tally
	paid  int
}

func (b *Bursar) Pay() {
	b.tally.Lock()
	defer b.tally.Unlock()
	b.paid++
}

func (b *Bursar) Refund() {
	b.tally.Lock()
	if b.paid == 0 {
		return // want `returns with b.tally still held`
	}
	b.paid--
	b.tally.Unlock()
}

type Accountant struct {
	abacus vault.Abacus
	sum    int
}

func (a *Accountant) Add(n int) {
	a.abacus.Lock()
	if n == 0 {
		return // want `returns with a.abacus still held`
	}
	a.sum += n
	a.abacus.Unlock()
}
