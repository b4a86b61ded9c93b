package maps

import (
	"internal/abi"
	"unsafe"
)

//go:linkname synHash runtime.synHash
//go:noescape
func synHash(t *abi.MapType, key unsafe.Pointer, seed uintptr) uintptr
