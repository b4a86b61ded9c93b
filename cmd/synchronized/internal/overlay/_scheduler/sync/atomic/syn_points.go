package atomic

import "unsafe"

//go:linkname synAtomic runtime.synAtomic
func synAtomic(object uintptr, loads bool)

func synPoint[T any](addr *T, loads bool) { synAtomic(uintptr(unsafe.Pointer(addr)), loads) }
