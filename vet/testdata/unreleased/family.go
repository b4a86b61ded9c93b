package unreleased

import (
	"context"

	"github.com/go-synchronized/synchronized"
)

func Guest(o *synchronized.Owner, m *synchronized.Monitor, early bool) {
	o.Lock(m)
	if early {
		return // want `returns with m still held .* call Unlock first`
	}
	o.Unlock(m)
}

func ReadsKey(keys *synchronized.RWKeyed[string], early bool) {
	keys.RLock("a")
	if early {
		return // want `returns with keys\["a"\] still held .* call RUnlock first`
	}
	keys.RUnlock("a")
}

func AcquiresToRead(ctx context.Context, keys *synchronized.RWKeyed[string], early bool) {
	release, err := keys.RAcquire(ctx, "a")
	if err != nil {
		return
	}
	if early {
		return // want `call its release function first`
	}
	release()
}
