package conformance_test

import (
	"testing"
	"unsafe"

	"github.com/go-synchronized/synchronized"
)

func TestMonitorAndMutexFitInSixteenBytes(t *testing.T) {
	for name, size := range map[string]uintptr{
		"Monitor": unsafe.Sizeof(synchronized.Monitor{}),
		"Mutex":   unsafe.Sizeof(synchronized.Mutex{}),
	} {
		if size > 16 {
			t.Errorf("a %s takes %d bytes", name, size)
		}
	}
}

// On a 32-bit target, a word that is out of line makes atomic operations panic.
func TestLocksWorkAtAnyOffset(t *testing.T) {
	var packed [2]struct {
		_         byte
		monitor   synchronized.Monitor
		_         int32
		mutex     synchronized.Mutex
		_         byte
		rwMonitor synchronized.RWMonitor
		_         int32
		rwMutex   synchronized.RWMutex
		_         byte
	}
	for i := range packed {
		for _, l := range []anyLock{&packed[i].monitor, &packed[i].mutex, &packed[i].rwMonitor, &packed[i].rwMutex} {
			repeat(5000, func() { l.Do(nothing) })
			exercise(t, l)
		}
	}
}
