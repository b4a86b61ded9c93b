//go:build race

package sys

import (
	"runtime"
	"unsafe"
)

// Race reports whether the race detector is on.
const Race = true

// Between hide and show the detector ignores atomic operations altogether, and
// takes no edge from a mutex or a channel.
func hide() { runtime.RaceDisable() }
func show() { runtime.RaceEnable() }

// RaceAcquire tells the race detector that the caller comes after every
// earlier [RaceRelease] of edge.
func RaceAcquire(edge unsafe.Pointer) { runtime.RaceAcquire(edge) }

// RaceRelease is the other end of [RaceAcquire].
func RaceRelease(edge unsafe.Pointer) { runtime.RaceReleaseMerge(edge) }

var edges [1 << 16]uint64

// RaceEdge returns an edge for a lock that has no lasting address of its own.
// Two hashes in 65,536 share one, which can hide a race but not invent one.
func RaceEdge(hash uint64) unsafe.Pointer { return unsafe.Pointer(&edges[hash>>48]) }
