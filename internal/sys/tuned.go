//go:build linux && amd64 && gc && !go1.28 && !race && !synchronized_portable && !explore

package sys

import "syscall"

// Tuned reports whether this build has plain stores, membarrier and assembly. They rely
// on the compiler and the runtime, so the build tags admit only the releases tested.
const Tuned = true

// Commands of membarrier(2), since Linux 4.14.
const (
	sysMembarrier               = 324 // golang.org/x/sys has it too, but would add 7 MB to a vendor folder.
	cmdPrivateExpedited         = 1 << 3
	cmdRegisterPrivateExpedited = 1 << 4
)

// registerMembarrier also tries the fence once, since a filter can allow one
// command and refuse the other.
func registerMembarrier() bool {
	_, _, errno := syscall.Syscall(sysMembarrier, cmdRegisterPrivateExpedited, 0, 0)
	return errno == 0 && membarrier()
}

func membarrier() bool {
	_, _, errno := syscall.Syscall(sysMembarrier, cmdPrivateExpedited, 0, 0)
	return errno == 0
}

// wordOfG returns the word at offset in the runtime's record of the caller.
func wordOfG(offset uintptr) ID

// Self returns the ID of the calling goroutine.
func Self() ID

// idle runs a pause instruction this many times, and at least once.
func idle(steps int)
