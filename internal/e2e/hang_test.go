package e2e

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A timer of ours that outlasted the program's work would keep Go from ending it.
func TestAHungProgramStillDies(t *testing.T) {
	p := user(t, "hang")
	p.run("go", "build", "-o", "hang.exe", ".")
	for how, report := range map[string]string{
		"idle": "", "after-contention": "", "wait": "",
		"stall": "synchronized: stall\n", "monitors": "synchronized: deadlock\n", "mutex": "synchronized: deadlock\n",
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, filepath.Join(p.dir, "hang.exe"), how)
			cmd.Env = append(cmd.Environ(), "SYNCHRONIZED=stall=1h")
			if report != "" {
				cmd.Env = append(cmd.Env, "SYNCHRONIZED=stall=20ms")
			}
			out, _ := cmd.CombinedOutput()
			wantInOutput(t, string(out), report, "all goroutines are asleep")
			if got := strings.Count("\n"+string(out), "\nsynchronized: "); got != min(len(report), 1) {
				t.Errorf("got %d reports in\n%s", got, out)
			}
		})
	}
}
