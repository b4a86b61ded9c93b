//go:build race

package sys

import (
	"runtime"
	"sync/atomic"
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

// RaceUse tells the race detector that the caller uses a lock that p is part of,
// so that resetting the lock is a race. The lock's other writes to p are hidden.
func RaceUse[T any](p *Pointer[T]) { runtime.RaceRead(unsafe.Pointer(p)) }

// RaceChange tells the race detector that the caller changes u atomically, so that copying the
// lock is a race too. It is an edge in both directions, so only a holder may call it.
func RaceChange(u *Uint64) { atomic.AddUint64(&u.Raw, 0) }

var edges [1 << 16]uint64

// RaceEdge returns an edge for a lock that has no lasting address of its own.
// Two hashes in 65,536 share one, which can hide a race but not invent one.
func RaceEdge(hash uint64) unsafe.Pointer { return unsafe.Pointer(&edges[hash>>48]) }
