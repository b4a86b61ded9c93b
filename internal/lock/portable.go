//go:build !(linux && amd64 && gc && !go1.28 && !race && !synchronized_portable) && !explore

package lock

// With no assembly, these are named only in branches that the compiler drops.
var (
	lockFast            func(*Lock)
	grabFast            func(*Lock) bool
	pairFast            func(*Lock, bool)
	enterFast, exitFast func(*Lock, *record)
	_, _                = exitReleased, pairSlow
)

func useAssembly(bool) {}
