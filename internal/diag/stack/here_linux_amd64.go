//go:build gc

package stack

// Here returns the caller's trace. It follows frame pointers, as the runtime's
// own tracer does, which is some twenty times as fast as runtime.Callers.
func Here() (t Trace)

// fill is Here for a trace of any length, which must be all zeros.
//
//go:noescape
func fill(trace []uintptr)
