package swap

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

var goRelease = regexp.MustCompile(`go1[.0-9]*(rc[0-9]+)?`)

var errOwnModule = errors.New("this is the library's own module, whose locks can't be swapped for themselves; use SYNCHRONIZED=check=1 with the go command")

var errNoModule = errors.New("there is no go.mod in this directory or above it; change to the module's directory, or name .go files")

// A replacer is a go.mod or a go.work.
type replacer interface {
	AddReplace(oldPath, oldVersion, newPath, newVersion string) error
}

// addLibrary makes the library's module resolve to the directory library. Every
// other module keeps its version, and the go and godebug lines stay as they are.
func (b *build) addLibrary(library string) error {
	if text, err := b.read(b.Env.GOMOD); err == nil && modfile.ModulePath(text) == module {
		return errOwnModule
	}
	if b.Env.GOWORK != "" && b.Env.GOWORK != "off" {
		return b.addToWorkspace(library)
	}
	if b.Env.GOMOD == os.DevNull {
		if err := b.inventModule(); err != nil {
			return err
		}
	}
	return b.addToModule(library)
}

// inventModule stands in for the go.mod that loose files don't have. It goes at
// the top of the file system, because the current directory may be the system's
// temporary one, where the go command ignores a go.mod.
func (b *build) inventModule() (err error) {
	if !b.namesFiles() {
		return errNoModule
	}
	if b.Env.GOMOD, err = filepath.Abs(string(filepath.Separator) + "go.mod"); err != nil {
		return err
	}
	release := cmp.Or(goRelease.FindString(b.Env.GOVERSION), language)
	return b.replace(b.Env.GOMOD, []byte("module loose.invalid\n\ngo "+strings.TrimPrefix(release, "go")+"\n"))
}

// addToModule works on a copy, which the go command may update under -mod=mod.
func (b *build) addToModule(library string) error {
	path, err := filepath.Abs(cmp.Or(b.ModFile, b.Env.GOMOD))
	if err != nil {
		return err
	}
	mod, err := b.readGoMod(path)
	if err != nil {
		return err
	}
	text, err := b.edit(mod, mod, mod.Go, filepath.Dir(b.Env.GOMOD), library)
	if err != nil {
		return err
	}
	temporary, err := b.write("go.mod", text)
	if err != nil {
		return err
	}
	b.flags = append(b.flags, "-modfile="+temporary)
	sums, err := b.read(strings.TrimSuffix(path, ".mod") + ".sum")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(filepath.Join(filepath.Dir(temporary), "go.sum"), sums, 0o666)
}

// addToWorkspace uses the overlay, since a workspace allows no -modfile.
func (b *build) addToWorkspace(library string) error {
	if b.ModFile != "" {
		return errors.New("-modfile can't be used in a workspace")
	}
	text, err := b.read(b.Env.GOWORK)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(b.Env.GOWORK, text, nil)
	if err != nil {
		return err
	}
	root := filepath.Dir(b.Env.GOWORK)
	var member *modfile.File // What one module requires, all of them may import.
	for _, use := range work.Use {
		path := filepath.Join(use.Path, "go.mod")
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		mod, err := b.readGoMod(path)
		if err != nil {
			return err
		}
		if mod.Module == nil || mod.Module.Mod.Path != module {
			member = mod
		} else if err := work.DropUse(use.Path); err != nil {
			return err
		}
	}
	if member == nil {
		return errors.New(b.Env.GOWORK + " uses no module to check")
	}
	if text, err = b.edit(member, work, work.Go, root, library); err != nil {
		return err
	}
	work.Cleanup()
	return errors.Join(b.replace(member.Syntax.Name, text), b.replace(b.Env.GOWORK, modfile.Format(work.Syntax)))
}

func (b *build) readGoMod(path string) (*modfile.File, error) {
	text, err := b.read(path)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(path, text, nil)
}

// edit adds requirements to mod and replacements to top, which is the file in
// root and has goLine. It returns mod's new text.
func (b *build) edit(mod *modfile.File, top replacer, goLine *modfile.Go, root, library string) ([]byte, error) {
	require := func(path, version string) {
		if !slices.ContainsFunc(mod.Require, func(r *modfile.Require) bool { return r.Mod.Path == path }) {
			mod.AddNewRequire(path, version, false)
		}
	}
	vendor := filepath.Join(root, "vendor")
	_, workspace := top.(*modfile.WorkFile)
	if modules, ok := b.vendored(vendor, goLine, workspace); ok {
		for _, m := range modules {
			dir, err := b.unvendor(vendor, m)
			if err != nil {
				return nil, err
			}
			if err := top.AddReplace(m.path, m.version, dir, ""); err != nil {
				return nil, err
			}
			if m.hasPackages {
				require(m.path, m.version) // A go.mod from before Go 1.17 lists only some.
			}
		}
		b.Mod = "readonly"
	}
	for _, path := range slices.Sorted(maps.Keys(b.copies)) {
		if err := top.AddReplace(path, "", b.copies[path], ""); err != nil {
			return nil, err
		}
	}
	if b.Mod != "" {
		b.flags = append(b.flags, "-mod="+b.Mod)
	}
	require(module, "v0.0.0")
	if err := top.AddReplace(module, "", library, ""); err != nil {
		return nil, err
	}
	mod.Cleanup()
	return mod.Format()
}
