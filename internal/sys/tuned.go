//go:build linux && amd64 && gc && !race && !synchronized_portable && !explore

package sys

import "syscall"

// Tuned reports whether this build has plain stores, membarrier and assembly.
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

// Pause idles the core for n short steps, of some tens of nanoseconds each.
func Pause(n int)
