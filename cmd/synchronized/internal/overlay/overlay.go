// Package overlay patches copies of a Go toolchain's own files, for go build -overlay.
//
// There are two layers. The checks, under _checks, make every lock of a program tell
// the runtime's recorder what it does. The scheduler, under _scheduler, goes on top of
// them. The patches are applied to the installed files, so none of Go's source is here.
package overlay

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

//go:embed all:_checks all:_scheduler all:_standalone
var layers embed.FS

// Files are the texts of an overlay, by their paths under GOROOT/src.
type Files map[string][]byte

// Make returns the checks, with the scheduler or without, for the toolchain at goroot.
// An error means that this toolchain's source is not as the patches expect.
func Make(goroot string, scheduler bool) (Files, error) {
	t := tree{os.DirFS(filepath.Join(goroot, "src")), Files{}}
	err := cmp.Or(t.files.addAll(wire.Source, ".", homes["wire"]), t.layer("_checks", checkPatches), t.nameTops())
	if scheduler && err == nil {
		err = cmp.Or(t.layer("_scheduler", schedulerPatches), t.editAll(atomicFiles, pointAtomics), t.hashMaps())
	}
	return t.files, err
}

// A tree is a toolchain's source, with the files that have been changed or added.
type tree struct {
	installed fs.FS
	files     Files
}

func (t tree) layer(dir string, patches []patch) error {
	byFile := map[string][]patch{}
	for _, p := range patches {
		byFile[p.file] = append(byFile[p.file], p)
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		err := t.edit(file, func(source []byte) ([]byte, error) { return applyAll(byFile[file], source) })
		if err != nil {
			return err
		}
	}
	return t.files.addAll(layers, dir, "")
}

func (t tree) edit(name string, change func([]byte) ([]byte, error)) (err error) {
	before := t.files[name]
	if before == nil {
		before, err = fs.ReadFile(t.installed, name)
		if err != nil {
			return err
		}
	}
	after, err := change(before)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if !bytes.Equal(after, before) {
		t.files[name] = after
	}
	return nil
}

func (t tree) editAll(names []string, change func([]byte) ([]byte, error)) error {
	for _, name := range names {
		if err := t.edit(name, change); err != nil {
			return err
		}
	}
	return nil
}

func (t tree) hashMaps() error {
	names, err := fs.Glob(t.installed, mapsDir+"/*.go")
	if err != nil {
		return err
	}
	// From Go 1.27 the hash functions themselves are in this package too.
	others := regexp.MustCompile(`(_test|/memhash_\w+|/runtime_hash\d+)\.go$`)
	return t.editAll(slices.DeleteFunc(names, others.MatchString), hashByTag)
}

// nameTops tells the runtime the standard library's top directories. Under -trimpath,
// nothing else tells its files from those of a module whose path has no dot.
func (t tree) nameTops() error {
	entries, err := fs.ReadDir(t.installed, ".")
	var tops []string
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "cmd" {
			tops = append(tops, entry.Name())
		}
	}
	t.files["runtime/syn_tops.go"] = fmt.Appendf(nil, "package runtime\n\nconst synStandardTops = %q\n", strings.Join(tops, " "))
	return err
}

// homes says where the command's own packages appear in the standard library. There any
// module can import them, with no change to its requirements or its vendor folder. Each takes
// a directory that has only subdirectories, since go vet can't work in one that is not on the disk.
var homes = map[string]string{
	"wire": "internal/runtime", "judge": "debug", "order": "container", "settings": "text", "standalone": "index",
}

var ownImport = regexp.MustCompile(`(?m)^(\s+|import )"github.com/go-synchronized/synchronized/[\w/]*/(\w+)"$`)

// add adds a file, in which the command's own packages are imported from their homes.
func (f Files) add(name string, text []byte) {
	f[name] = ownImport.ReplaceAllFunc(text, func(line []byte) []byte {
		m := ownImport.FindSubmatch(line)
		return fmt.Appendf(nil, "%s%s %q", m[1], m[2], homes[string(m[2])])
	})
}

// addAll adds the files under dir, at the same paths under to. It leaves out tests, and each
// source.go, which does the embedding.
func (f Files) addAll(source embed.FS, dir, to string) error {
	return fs.WalkDir(source, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "source.go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := source.ReadFile(name)
		f.add(path.Join(to, strings.TrimPrefix(name, dir+"/")), text)
		return err
	})
}

// Write puts the files in dir, and returns where each is, by its path under GOROOT/src.
func (f Files) Write(dir string) (map[string]string, error) {
	places := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		places[name] = filepath.Join(dir, fmt.Sprintf("%.4x_%s", sha256.Sum256([]byte(name)), path.Base(name)))
		if err := os.WriteFile(places[name], f[name], 0o666); err != nil {
			return nil, err
		}
	}
	return places, nil
}
