package sync

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"runtime"
	"unsafe"
)

func synCondWait(c *Cond) { runtime.SynchronizedOp(wire.OpCondWait, uintptr(unsafe.Pointer(c))) }
func synSignal(c *Cond) {
	runtime.SynchronizedSignal(uintptr(unsafe.Pointer(c)), unsafe.Pointer(&c.notify))
}
func synOnce(o *Once) { runtime.SynchronizedOp(wire.OpOnce, uintptr(unsafe.Pointer(o))) }
func synMap(m *Map)   { runtime.SynchronizedOp(wire.OpMap, uintptr(unsafe.Pointer(m))) }
