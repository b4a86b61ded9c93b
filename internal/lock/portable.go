//go:build !(linux && amd64 && gc && !race) || explore

package lock

import "context"

func enterFast(l *Lock, r *record)  { enterSlow(l, r) }
func exitFast(l *Lock, r *record)   { exitSlow(l, r) }
func lockFast(l *Lock, r *record)   { lockSlow(l, r) }
func unlockFast(l *Lock, r *record) { unlockSlow(l, r) }

func tryLockFast(l *Lock, r *record) bool { return tryLockSlow(l, r) }

func enterContextFast(l *Lock, r *record, ctx context.Context) error {
	return enterContextSlow(l, r, ctx)
}

func lockContextFast(l *Lock, r *record, ctx context.Context) error {
	return lockContextSlow(l, r, ctx)
}

func useAssembly(bool) {}
