//go:build gc

package stack

// Here returns the caller's trace. It follows frame pointers, as the runtime's
// own tracer does, which is some twenty times as fast as runtime.Callers.
func Here() (t Trace)
