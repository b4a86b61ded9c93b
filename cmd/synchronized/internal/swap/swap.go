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
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Env is what "go env" says in the current directory.
type Env struct{ GOVERSION, GOFLAGS, GOMOD, GOWORK, GOCACHE, GOMODCACHE, GOEXPERIMENT string }

// ReadEnv asks the go command, and fails if it can't build the library.
func ReadEnv(ctx context.Context) (env Env, err error) {
	out, err := runGo(ctx, "env", "-json", "GOVERSION", "GOFLAGS", "GOMOD", "GOWORK", "GOCACHE", "GOMODCACHE", "GOEXPERIMENT")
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
	case env.inModuleCache(env.GOMOD):
		err = fmt.Errorf("%s is in the module cache, where the go command lets no file be swapped; copy it to another directory and run this there", filepath.Dir(env.GOMOD))
	}
	return env, err
}

func (e Env) inModuleCache(path string) bool {
	rel, err := filepath.Rel(e.GOMODCACHE, path)
	return err == nil && filepath.IsLocal(rel)
}

// LeakExperiment returns the GOEXPERIMENT that gives programs the goroutine-leak
// profile, or "" if they have it anyway. The user's own setting comes later, and wins.
func (e Env) LeakExperiment() string {
	if version.Lang(goRelease.FindString(e.GOVERSION)) != "go1.26" {
		return ""
	}
	return strings.TrimSuffix("goroutineleakprofile,"+e.GOEXPERIMENT, ",")
}

// A Request is what the user asked the go command to build.
type Request struct {
	Env      Env
	Packages []string
	Tests    bool
	Shake    bool     // add points at which the schedule can be disturbed
	Deps     []string // patterns of the dependencies to swap too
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
	Tested    []string // the packages that have tests

	dirs map[string]string // by import path
}

// Locate returns the package and the path of a file that a stack trace names, even under -trimpath.
func (p Plan) Locate(file string) (pkg, onDisk string) {
	trimmed := moduleVersion.ReplaceAllString(path.Dir(file), "")
	if dir, ok := p.dirs[trimmed]; ok {
		return trimmed, filepath.Join(dir, path.Base(file))
	}
	for pkg, dir := range p.dirs {
		if dir == filepath.Dir(filepath.FromSlash(file)) {
			return pkg, file
		}
	}
	return "", file
}

var moduleVersion = regexp.MustCompile(`@[^/]*`)

// A build is a Request on its way to being a Plan.
type build struct {
	Request
	scratch string
	written int
	overlay map[string]string // the user's, and the module files
	flags   []string          // ours, but for -overlay
	copies  map[string]string // the directories that stand in for modules of the module cache
}

// Prepare makes a plan whose files are in scratch, an empty directory.
func Prepare(ctx context.Context, r Request, scratch string) (Plan, error) {
	library, err := unpackLibrary(filepath.Join(r.Env.GOCACHE, "synchronized"))
	if err != nil {
		return Plan{}, err
	}
	b := &build{scratch: scratch}
	all, err := b.begin(ctx, r, library)
	if err != nil {
		return Plan{}, err
	}
	if b.copies, err = b.copyDependencies(all); len(b.copies) > 0 {
		all, err = b.begin(ctx, r, library)
	}
	if err != nil {
		return Plan{}, err
	}
	parts, err := b.findParts(ctx, all)
	if err != nil {
		return Plan{}, err
	}
	if err := b.settle(ctx, parts); err != nil {
		return Plan{}, err
	}
	p := Plan{dirs: map[string]string{}}
	for _, l := range all {
		if pkg, ok := strings.CutSuffix(l.ImportPath, ".test"); ok && r.Tests && l.Name == "main" && len(l.files()) == 0 {
			p.Tested = append(p.Tested, pkg)
		} else if l.path() != l.ForTest+"_test" {
			p.dirs[l.path()] = l.Dir
		}
	}
	p.Swapped, p.LeftAlone = parts.tally()
	p.Overlay, err = b.writeOverlay(parts)
	p.Flags = append(b.flags, "-overlay="+p.Overlay)
	return p, err
}

// begin sets the module files up afresh, and returns all that is to be built.
func (b *build) begin(ctx context.Context, r Request, library string) ([]listed, error) {
	b.Request, b.overlay, b.flags = r, map[string]string{}, nil
	if err := b.adoptOverlay(); err != nil {
		return nil, err
	}
	if err := b.addLibrary(library); err != nil {
		return nil, err
	}
	return b.list(ctx, nil, b.Packages)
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
	ImportPath, Name, Dir, ForTest, Export string
	GoFiles, CgoFiles                      []string
	Imports, Deps                          []string
	ImportMap                              map[string]string
	Module                                 *listedModule
	Error                                  *struct{ Err string }
}

type listedModule struct {
	Path, Dir, GoMod string
	Main             bool
}

// path returns the plain import path. "p [q.test]" is p as q's tests import it.
func (l listed) path() string {
	path, _, _ := strings.Cut(l.ImportPath, " ")
	return path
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
	// With coverage on, as GOFLAGS may say, the list would have generated files in the place of the user's.
	out, err := runGo(ctx, slices.Concat([]string{"list", "-e", "-deps", fmt.Sprint("-test=", b.Tests), "-overlay=" + overlay, "-cover=false",
		"-json=ImportPath,Name,Dir,ForTest,GoFiles,CgoFiles,Imports,ImportMap,Deps,Module,Error"}, b.Flags, b.flags, flags, []string{"--"}, packages)...)
	for d := json.NewDecoder(bytes.NewReader(out)); err == nil && d.More(); {
		all = append(all, listed{})
		err = d.Decode(&all[len(all)-1])
	}
	return all, err
}
