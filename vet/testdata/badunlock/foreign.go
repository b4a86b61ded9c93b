package badunlock

import (
	"context"

	"github.com/go-synchronized/synchronized/vet/testdata/badunlock/patient"
)

type Turnstile struct {
	mu    patient.Mutex
	bar   patient.Mutex
	turns int
}

func (t *Turnstile) Turn() {
	t.mu.Lock()
	t.bar.Lock()
	t.turns++
	t.bar.Unlock()
	t.mu.Unlock()
}

// A method that only this lock has can take it too.
func (t *Turnstile) Enter(ctx context.Context) bool {
	if !t.mu.TryLockCtx(ctx) {
		return false
	}
	defer t.mu.Unlock()
	t.turns++
	return true
}

func (t *Turnstile) Vault(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	defer t.bar.Unlock() // want `t.bar is unlocked, but neither this function nor a caller locks it`
	t.turns++
	return true
}
