// Package toolchain asks about the go command that a project uses.
package toolchain

import (
	"fmt"
	"go/version"
	"os/exec"
	"regexp"
	"runtime"
)

// RefuseNewer returns an error of one line if the go command, as run in dir, is
// of a later release than the one that built this program, which then can't read
// all of the project's source. An empty dir is the current directory.
func RefuseNewer(dir string) error {
	cmd := exec.Command("go", "env", "GOVERSION")
	cmd.Dir = dir
	out, err := cmd.Output()
	if err != nil {
		return nil // The caller's own go command will fail too, and say why.
	}
	return refuseNewer(runtime.Version(), string(out))
}

func refuseNewer(builtBy, used string) error {
	if version.Compare(Release(builtBy), Release(used)) >= 0 {
		return nil
	}
	return fmt.Errorf("this command was built by %s, and the project uses %s; build it again with that Go: go install github.com/go-synchronized/synchronized/cmd/synchronized@latest",
		Release(builtBy), Release(used))
}

// Release returns "go1.26" for a version such as "go1.26.8 X:nodwarf5" or "devel go1.26-abcdef".
func Release(goVersion string) string { return regexp.MustCompile(`go1\.\d+`).FindString(goVersion) }
