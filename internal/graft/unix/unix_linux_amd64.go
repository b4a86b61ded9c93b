// Package unix takes the place of golang.org/x/sys/unix in the command's copy of
// the library, which must leave a project's own version of that module alone.
package unix

import "syscall"

// SYS_MEMBARRIER is the number of membarrier(2).
//
//lint:ignore ST1003 The name is that of the package that this one replaces.
const SYS_MEMBARRIER = 324

// Syscall is [syscall.Syscall].
func Syscall(trap, a1, a2, a3 uintptr) (r1, r2 uintptr, err syscall.Errno) {
	return syscall.Syscall(trap, a1, a2, a3)
}
