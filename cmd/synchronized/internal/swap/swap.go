// Package swap sets the go command up to build a project with package sync
// swapped for the library's, without changing any of the project's files.
package swap

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is what "go env" says in the current directory.
type Env struct{ GOVERSION, GOFLAGS, GOMOD, GOWORK, GOCACHE string }

// ReadEnv asks the go command, and fails if it can't build the library.
func ReadEnv(ctx context.Context) (env Env, err error) {
	out, err := runGo(ctx, "env", "-json", "GOVERSION", "GOFLAGS", "GOMOD", "GOWORK", "GOCACHE")
	if err == nil {
		err = json.Unmarshal(out, &env)
	}
	release, _, _ := strings.Cut(env.GOVERSION, " ")
	switch {
	case err != nil:
	case version.IsValid(release) && version.Compare(release, language) < 0:
		err = fmt.Errorf("the go command here is %s, and the library needs %s or later; the project's go.mod can stay as it is", release, language)
	case env.GOMOD == "":
		err = errors.New("modules are turned off; unset GO111MODULE")
	case !filepath.IsAbs(env.GOCACHE):
		err = errors.New("there is no build cache; set GOCACHE to a directory")
	}
	return env, err
}

// A Request is what the user asked the go command to build.
type Request struct {
	Env      Env
	Packages []string
	Tests    bool
	Flags    []string // the build flags, but for the next three

	Mod, ModFile, Overlay string // those flags' values, or empty
}

func (r Request) namesFiles() bool {
	return slices.ContainsFunc(r.Packages, func(p string) bool { return strings.HasSuffix(p, ".go") })
}

// A Plan is how to build it.
type Plan struct {
	Flags     []string // to add to the go command's
	Overlay   string   // the file that the -overlay among them names
	Swapped   int      // how many packages have had locks swapped
	LeftAlone []string // a sentence for each that can't
}

// A build is a Request on its way to being a Plan.
type build struct {
	Request
	scratch string
	written int
	overlay map[string]string // the user's, and the module files
	flags   []string          // ours, but for -overlay
}

// Prepare makes a plan whose files are in scratch, an empty directory.
func Prepare(ctx context.Context, r Request, scratch string) (Plan, error) {
	b := &build{Request: r, scratch: scratch, overlay: map[string]string{}}
	if err := b.adoptOverlay(); err != nil {
		return Plan{}, err
	}
	library, err := unpackLibrary(filepath.Join(r.Env.GOCACHE, "synchronized"))
	if err != nil {
		return Plan{}, err
	}
	if err := b.addLibrary(library); err != nil {
		return Plan{}, err
	}
	parts, err := b.findParts(ctx)
	if err != nil {
		return Plan{}, err
	}
	if err := b.settle(ctx, parts); err != nil {
		return Plan{}, err
	}
	var p Plan
	p.Swapped, p.LeftAlone = parts.tally()
	p.Overlay, err = b.writeOverlay(parts)
	p.Flags = append(b.flags, "-overlay="+p.Overlay)
	return p, err
}

// A GoError is a failure of the go command, which has said why.
type GoError struct {
	Message string
	Status  int
}

func (e *GoError) Error() string { return e.Message }

func runGo(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return nil, &GoError{strings.TrimSpace(stderr.String()), exit.ExitCode()}
	}
	return out, err
}

// A listed is a package as "go list" describes it. One that is compiled for a
// test has the test's files among its GoFiles.
type listed struct {
	ImportPath, Dir, ForTest string
	GoFiles, CgoFiles        []string
	Deps                     []string
	Module                   *struct{ Main bool }
	Error                    *struct{ Err string }
}

func (l listed) files() (paths []string) {
	for _, name := range slices.Concat(l.GoFiles, l.CgoFiles) {
		if !filepath.IsAbs(name) { // as a test's generated main is
			paths = append(paths, filepath.Join(l.Dir, name))
		}
	}
	return paths
}

// list returns packages and all that they import, imports first, with those of
// parts swapped that are not left alone.
func (b *build) list(ctx context.Context, parts parts, packages []string, flags ...string) (all []listed, err error) {
	overlay, err := b.writeOverlay(parts)
	if err != nil {
		return nil, err
	}
	out, err := runGo(ctx, slices.Concat([]string{"list", "-e", "-deps", fmt.Sprint("-test=", b.Tests), "-overlay=" + overlay,
		"-json=ImportPath,Dir,ForTest,GoFiles,CgoFiles,Deps,Module,Error"}, b.Flags, b.flags, flags, []string{"--"}, packages)...)
	for d := json.NewDecoder(bytes.NewReader(out)); err == nil && d.More(); {
		all = append(all, listed{})
		err = d.Decode(&all[len(all)-1])
	}
	return all, err
}
