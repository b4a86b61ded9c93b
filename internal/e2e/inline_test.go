package e2e

import "testing"

func TestLockAndUnlockInlineInAUsersCode(t *testing.T) {
	output := user(t, "hello").run("go", "build", "-gcflags=-m", ".")
	for typ, methods := range map[string][]string{
		"Monitor": {"Lock", "Unlock"},
		"Mutex":   {"Lock", "Unlock"},
		"RWMutex": {"Lock", "Unlock", "RLock", "RUnlock"},
	} {
		for _, method := range methods {
			wantInOutput(t, output, "inlining call to synchronized.(*"+typ+")."+method+"\n")
		}
	}
}
