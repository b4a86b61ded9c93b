// Package patient has a lock that can be waited for until a context ends.
package patient

import "context"

type Mutex struct{ Token chan struct{} }

func (m *Mutex) Lock()   { m.Token <- struct{}{} }
func (m *Mutex) Unlock() { <-m.Token }

func (m *Mutex) TryLockCtx(ctx context.Context) bool {
	select {
	case m.Token <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
