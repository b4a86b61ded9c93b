//go:build !(gc && (amd64 || arm64))

package goid

// peek can't see the runtime's record here, and returns what is no goroutine's id.
func peek(uintptr) int64 { return -1 }
