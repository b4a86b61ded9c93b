package conformance_test

import (
	"syscall"
	"testing"

	"github.com/go-synchronized/synchronized"
)

func TestG6_AnObjectThatGoDidNotAllocate(t *testing.T) {
	in := checked(t)
	page, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Munmap(page)
	var m synchronized.Mutex
	// Nobody can tell when such an object dies, so it has no place in the order.
	nestLocks(objectLock{&page[0]}, &m)
	nestLocks(&m, objectLock{&page[0]})
	in.wantNone()

	nestLocks(objectLock{&linkerAllocated}, &m)
	nestLocks(&m, objectLock{&linkerAllocated})
	in.only(synchronized.OrderInversion)
}

var linkerAllocated int
