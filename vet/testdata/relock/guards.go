package relock

import (
	"context"
	"sync"
)

type Tenant struct {
	mu     sync.Mutex
	id     int
	leases []*lease
}

type lease struct{ tenant *Tenant }

func (t *Tenant) Rent() { t.leases = append(t.leases, &lease{tenant: t}) }
func (t *Tenant) Warn() { t.mu.Lock(); t.mu.Unlock() }

// A comparison of ids passes over the tenant that is held.
func (t *Tenant) WarnOthers(leases []*lease) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range leases {
		if l.tenant.id != t.id {
			l.tenant.Warn()
		}
	}
}

func (t *Tenant) WarnAll(leases []*lease) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range leases {
		l.tenant.Warn() // want `t.mu is locked again`
	}
}

type renewing struct{}

func (t *Tenant) remind(ctx context.Context) {
	if ctx.Value(renewing{}) != nil {
		return
	}
	t.Warn()
}

func (t *Tenant) Renew(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.remind(context.WithValue(ctx, renewing{}, true))
}

func (t *Tenant) Step(unlocker func()) {
	t.mu.Lock()
	unlocker()
	t.Warn()
	t.mu.Lock()
	t.mu.Unlock()
}
