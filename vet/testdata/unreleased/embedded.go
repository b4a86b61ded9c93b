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
