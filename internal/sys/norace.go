//go:build !race

package sys

import "unsafe"

// Race reports whether the race detector is on.
const Race = false

func hide() {}
func show() {}

// RaceAcquire does nothing without the race detector.
func RaceAcquire(unsafe.Pointer) {}

// RaceRelease does nothing without the race detector.
func RaceRelease(unsafe.Pointer) {}

// RaceUse does nothing without the race detector.
func RaceUse[T any](*Pointer[T]) {}

// RaceChange does nothing without the race detector.
func RaceChange(*Uint64) {}

// RaceEdge returns nil without the race detector.
func RaceEdge(uint64) unsafe.Pointer { return nil }
