package sync

// The patched methods call these. None is a method, since a type that embeds a lock
// must keep the methods that it has.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"runtime"
	"unsafe"
)

const (
	synMutex = 0
	synWrite = wire.RW
	synRead  = wire.RW | wire.Read
)

func synWant(lock unsafe.Pointer, flags uint8) { runtime.SynchronizedWant(uintptr(lock), flags) }
func synGot(lock unsafe.Pointer, flags uint8)  { runtime.SynchronizedGot(uintptr(lock), flags) }
func synDrop(lock unsafe.Pointer, flags uint8) { runtime.SynchronizedDrop(uintptr(lock), flags) }
func synTry(lock unsafe.Pointer)               { runtime.SynchronizedOp(wire.OpTryLock, uintptr(lock)) }

func synLock(m *Mutex) {
	synWant(unsafe.Pointer(m), synMutex)
	m.mu.Lock()
	synGot(unsafe.Pointer(m), synMutex)
}

func synTryLock(m *Mutex) bool {
	synTry(unsafe.Pointer(m))
	if !m.mu.TryLock() {
		return false
	}
	synGot(unsafe.Pointer(m), synMutex)
	return true
}

func synUnlocking(m *Mutex) { synDrop(unsafe.Pointer(m), synMutex) }

func synAdd(wg *WaitGroup, delta int) {
	op := uint8(wire.OpAdd)
	if delta < 0 {
		op = wire.OpDone
	}
	runtime.SynchronizedOp(op, uintptr(unsafe.Pointer(wg)))
}

func synGroupWait(wg *WaitGroup) {
	runtime.SynchronizedOp(wire.OpGroupWait, uintptr(unsafe.Pointer(wg)))
}
