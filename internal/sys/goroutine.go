//go:build !explore

package sys

import (
	"runtime"
	"slices"

	"github.com/petermattis/goid"
)

// goid reads a field of the runtime's private record of a goroutine, at an
// offset that a new Go release can move. A wrong id would let everyone into a
// lock, so the field is trusted only once it has agreed with runtime.Stack.
var fastID, idOffset = checkIdentity()

// selfSlow is Self without assembly of our own.
//
//lint:ignore U1000 In the tuned build only the assembly calls it.
func selfSlow() ID {
	if fastID {
		return ID(goid.Get())
	}
	return idFromStack()
}

// QuickSelf is [Self] for a fast path to pass to itself, since the inliner charges
// less for calling a parameter. It may be called only if HasQuickSelf.
var QuickSelf, HasQuickSelf = goid.Get, fastID

// IDOffset returns where assembly finds a goroutine's ID in the runtime's
// record of it, or 0 if assembly must not look.
func IDOffset() uintptr { return idOffset }

func idFromStack() ID {
	var buf [64]byte
	return ID(goid.ExtractGID(buf[:runtime.Stack(buf[:], false)]))
}

// checkIdentity compares the fast ways of reading an ID with the slow one, on
// several goroutines, so that a field can't agree by chance.
func checkIdentity() (ok bool, offset uintptr) {
	// The record is over 400 bytes long in every supported release.
	var offsets []uintptr
	for o := uintptr(8); Tuned && o < 320; o += 8 {
		offsets = append(offsets, o)
	}
	agreed := make(chan bool)
	for range 3 {
		go func() {
			id := idFromStack()
			offsets = slices.DeleteFunc(offsets, func(o uintptr) bool { return wordOfG(o) != id })
			agreed <- ID(goid.Get()) == id
		}()
		if !<-agreed {
			return false, 0
		}
	}
	if len(offsets) != 1 {
		return true, 0
	}
	return true, offsets[0]
}
