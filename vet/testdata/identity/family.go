package identity

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized"
)

func Family(ctx context.Context, mu *synchronized.Mutex, rw *synchronized.RWMutex, m *synchronized.RWMonitor, std *sync.Mutex) {
	synchronized.DoAll(ctx, []any{mu, rw, m, rw.RLocker()}, nil)
	synchronized.DoAll(ctx, []any{std}, nil)     // want `DoAll on std, which has a Lock method of its own`
	synchronized.Do(mu, work)                    // want `Do on mu, which has a Lock method of its own`
	synchronized.Get(1, func() int { return 1 }) // want `Get on 1, which has no identity`
}
