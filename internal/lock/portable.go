//go:build !(linux && amd64 && gc && !race) || explore

package lock

func enterFast(l *Lock, r *record)  { enterSlow(l, r) }
func exitFast(l *Lock, r *record)   { exitSlow(l, r) }
func lockFast(l *Lock, r *record)   { lockSlow(l, r) }
func unlockFast(l *Lock, r *record) { unlockSlow(l, r) }

func useAssembly(bool) {}
