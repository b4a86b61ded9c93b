//go:build !(linux && amd64 && gc)

package stack

import "runtime"

// Here returns the caller's trace.
func Here() (t Trace) {
	runtime.Callers(2, t[:])
	return t
}

func fill(trace []uintptr) { runtime.Callers(2, trace) }
