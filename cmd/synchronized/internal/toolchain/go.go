package toolchain

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Oldest is the first release of Go whose source the overlay's patches fit.
const Oldest = "go1.26"

// Go is the go command that a project uses.
type Go struct {
	GOVERSION, GOROOT, GOOS, GOARCH, GOFLAGS, GOCACHE, GOMODCACHE string

	path string
	env  []string
}

// An Error is the go command's own refusal.
type Error struct {
	Status int
	Text   string
}

func (e *Error) Error() string { return e.Text }

// Find returns the go command for the current directory, in a form whose standard library can be overlaid.
func Find(ctx context.Context) (*Go, error) {
	g := &Go{path: "go"}
	out, err := g.Output(ctx, "env", "-json", "GOVERSION", "GOROOT", "GOOS", "GOARCH", "GOFLAGS", "GOCACHE", "GOMODCACHE")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, g); err != nil {
		return nil, fmt.Errorf("reading go env: %w", err)
	}
	if version.Compare(Release(g.GOVERSION), Oldest) < 0 {
		return nil, fmt.Errorf("the go command here is %s, and this command needs %s or later; the project's go.mod can stay as it is", g.GOVERSION, Oldest)
	}
	if err := refuseNewer(runtime.Version(), g.GOVERSION); err != nil {
		return nil, err
	}
	if g.InModuleCache(g.GOROOT) {
		return g, g.link()
	}
	return g, nil
}

// InModuleCache reports whether path is where the go command refuses to overlay files.
func (g *Go) InModuleCache(path string) bool {
	return strings.HasPrefix(path, g.GOMODCACHE+string(filepath.Separator))
}

// link reaches a downloaded toolchain by a symbolic link, through which it can be overlaid.
// The link's path is the same each time, since it is in the names of the files.
func (g *Go) link() error {
	link := filepath.Join(g.GOCACHE, "synchronized", filepath.Base(g.GOROOT))
	err := os.MkdirAll(filepath.Dir(link), 0o777)
	if target, _ := os.Readlink(link); err == nil && target != g.GOROOT {
		fresh := fmt.Sprint(link, ".", os.Getpid())
		err = errors.Join(os.Symlink(g.GOROOT, fresh), os.Rename(fresh, link))
	}
	if err != nil {
		return fmt.Errorf("%s is in the module cache and can't be linked to; install that Go elsewhere and put it on the PATH: %w", g.GOVERSION, err)
	}
	g.GOROOT, g.path, g.env = link, filepath.Join(link, "bin", "go"), []string{"GOROOT=" + link, "GOTOOLCHAIN=local"}
	return nil
}

// Command returns the go command with these arguments.
func (g *Go) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, g.path, args...)
	cmd.Env = append(cmd.Environ(), g.env...)
	return cmd
}

// Output runs the go command. If that fails by itself, the error is an [*Error].
func (g *Go) Output(ctx context.Context, args ...string) ([]byte, error) {
	out, err := g.Command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return nil, &Error{exit.ExitCode(), string(bytes.TrimSpace(exit.Stderr))}
	}
	return out, err
}
