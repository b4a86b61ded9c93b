package e2e

import "testing"

func TestLockAndUnlockInlineInAUsersCode(t *testing.T) {
	output := user(t, "hello").run("go", "build", "-gcflags=-m", ".")
	for _, typ := range []string{"Monitor", "Mutex"} {
		for _, method := range []string{"Lock", "Unlock"} {
			wantInOutput(t, output, "inlining call to synchronized.(*"+typ+")."+method+"\n")
		}
	}
}
