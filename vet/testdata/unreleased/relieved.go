package unreleased

import (
	"sync"

	"github.com/go-synchronized/synchronized/vet/testdata/unreleased/vault"
)

// Each hold of a Baton is released, though not by the function that takes it.
type Baton struct {
	mu   sync.Mutex
	laps int
}

func (b *Baton) grab() {
	switch {
	case b.mu.TryLock():
	default:
		b.mu.Lock()
	}
}

func (b *Baton) warmUp() {
	b.mu.Lock()
	b.laps++
}

func (b *Baton) Run(cold bool) {
	if cold {
		b.warmUp()
	} else {
		b.mu.Lock()
	}
	b.mu.Unlock()
}

func (b *Baton) Rest(rest func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		b.laps++
	}()
	rest()
}

func (b *Baton) Hooks(set func(before, after func())) {
	set(func() {
		b.mu.Lock()
		b.laps++
	}, b.mu.Unlock)
}

func (b *Baton) Relay(shared bool, count *int) {
	start := func() {
		if shared {
			b.mu.Lock()
		}
		*count++
	}
	finish := func() {
		if shared {
			b.mu.Unlock()
		}
	}
	start()
	finish()
}

func timed(mu *sync.Mutex, tick func()) {
	mu.Lock()
	tick()
}

func (b *Baton) Time(tick func()) func() {
	timed(&b.mu, tick)
	return b.mu.Unlock
}

// A Parcel's hold goes to a worker, or else to a goroutine.
type Parcel struct{ mu sync.Mutex }

func (p *Parcel) deliver() { p.mu.Unlock() }

func (p *Parcel) Post(van chan *Parcel) {
	p.mu.Lock()
	if van != nil {
		van <- p
		return
	}
	go p.deliver()
}

func Deposit(v *vault.Vault) {
	v.Mu.Lock()
	v.Coins++
	v.Seal()
}

func Peek(v *vault.Vault) int {
	v.Mu.Lock() // want `v.Mu is locked and never released`
	return v.Coins
}

func Audit(v *vault.Vault, hurried bool) {
	v.BeginAudit()
	if hurried {
		return // want `returns with v.audit still held .* call EndAudit first`
	}
	v.EndAudit()
}
