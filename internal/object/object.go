// Package object finds the monitor of any value.
package object

// Len returns how many plain objects are held or waited for.
var Len func() int
