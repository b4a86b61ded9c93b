package unreleased

import (
	"sync"

	"github.com/go-synchronized/synchronized/vet/testdata/unreleased/vault"
)

// Each hold of a Baton is released, though not by the function that takes it. Each case has its
// own lock, since one hand-over excuses every use of a lock.
type Baton struct {
	grip, run, rest, hooks, relay, clock sync.Mutex

	laps int
}

func (b *Baton) grab() {
	switch {
	case b.grip.TryLock():
	default:
		b.grip.Lock()
	}
}

func (b *Baton) warmUp() {
	b.run.Lock()
	b.laps++
}

func (b *Baton) Run(cold bool) {
	if cold {
		b.warmUp()
	} else {
		b.run.Lock()
	}
	b.run.Unlock()
}

func (b *Baton) Rest(rest func()) {
	b.rest.Lock()
	defer b.rest.Unlock()
	b.rest.Unlock()
	defer func() {
		b.rest.Lock()
		b.laps++
	}()
	rest()
}

func (b *Baton) Hooks(set func(before, after func())) {
	set(func() {
		b.hooks.Lock()
		b.laps++
	}, b.hooks.Unlock)
}

func (b *Baton) Relay(shared bool, count *int) {
	b.relay.Lock()
	b.relay.Unlock()
	start := func() {
		if shared {
			b.relay.Lock()
		}
		*count++
	}
	finish := func() {
		if shared {
			b.relay.Unlock()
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
	timed(&b.clock, tick)
	return b.clock.Unlock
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
