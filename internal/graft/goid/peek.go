//go:build gc && (amd64 || arm64)

package goid

// peek returns the word at offset in the runtime's record of the caller.
func peek(offset uintptr) int64
