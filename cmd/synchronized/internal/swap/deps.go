package swap

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// checks reports whether l's files are to be rewritten.
func (b *build) checks(l listed) bool {
	return l.isUsers() || !b.Env.inModuleCache(l.Dir) && slices.ContainsFunc(b.Deps, l.matches)
}

// matches reports whether l is a dependency that pattern names: by "all", by
// its module's path, or by an import path in which "..." stands for anything.
func (l listed) matches(pattern string) bool {
	if l.Module == nil || l.Module.Path == module {
		return false
	}
	expr := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, ".*")
	if parent, ok := strings.CutSuffix(expr, "/.*"); ok {
		expr = parent + "(/.*)?"
	}
	return pattern == "all" || pattern == l.Module.Path || regexp.MustCompile("^"+expr+"$").MatchString(l.path())
}

// copyDependencies returns a copy of each module that has locks to swap and is
// in the module cache, to which the go command applies no overlay.
func (b *build) copyDependencies(all []listed) (map[string]string, error) {
	copies := map[string]string{}
	for _, pattern := range b.Deps {
		matched := pattern == "all"
		for _, l := range all {
			if !l.matches(pattern) {
				continue
			}
			matched = true
			if m := l.Module; copies[m.Path] == "" && b.Env.inModuleCache(m.Dir) && slices.Contains(l.Imports, "sync") {
				dir, err := b.copyModule(m)
				if err != nil {
					return nil, fmt.Errorf("copying %s: %w", m.Path, err)
				}
				copies[m.Path] = dir
			}
		}
		if !matched {
			return nil, fmt.Errorf("-sync.deps=%s matches no package that this build imports, apart from the standard library's; 'go list -deps -test' lists them", pattern)
		}
	}
	return copies, nil
}

// copyModule keeps the copy for later runs, as the build cache needs.
func (b *build) copyModule(m *listedModule) (dir string, err error) {
	rel, err := filepath.Rel(b.Env.GOMODCACHE, m.Dir)
	if err != nil {
		return "", err
	}
	// In a replacement, the go command would take what follows an @ for a version.
	dir = filepath.Join(b.Env.GOCACHE, "synchronized", "modules", strings.ReplaceAll(rel, "@", "+"))
	goMod, err := os.ReadFile(m.GoMod) // An old module's own directory has none.
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return "", err
	}
	fresh, err := os.MkdirTemp(filepath.Dir(dir), ".new")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(fresh)
	if err := errors.Join(os.CopyFS(fresh, os.DirFS(m.Dir)), ensure(filepath.Join(fresh, "go.mod"), goMod)); err != nil {
		return "", err
	}
	if err := os.Rename(fresh, dir); err != nil && !errors.Is(err, os.ErrExist) { // Another run may have been quicker.
		return "", err
	}
	return dir, nil
}
