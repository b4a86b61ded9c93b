package swap

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
)

// A part is files that are swapped or left alone together: those of a package,
// its tests, or its external tests.
type part struct {
	name    string            // for people
	pkg     string            // the import path of the package, or of the one under test
	swapped map[string]string // what stands in for each of its files that has locks
	exposes bool
	alone   string // why it is left alone, or empty
}

// parts has the parts that use locks, by name.
type parts map[string]*part

func (l listed) isUsers() bool {
	return l.Module != nil && l.Module.Main || strings.HasPrefix(l.ImportPath, "command-line-arguments")
}

// partOf names the part that one of l's files belongs to, and its package.
func (l listed) partOf(file string) (name, pkg string) {
	switch path := l.path(); {
	case !strings.HasSuffix(file, "_test.go") || l.ForTest == "":
		return path, path
	case path == l.ForTest:
		return "the tests of " + path, path
	}
	return "the external tests of " + l.ForTest, l.ForTest
}

// findParts rewrites the files that are to be checked, among all that are to be built.
// What it adds to a file stays, even if the file's locks turn out not to be swappable.
func (b *build) findParts(ctx context.Context, all []listed) (parts, error) {
	found, seen := parts{}, map[string]bool{}
	types, err := b.newTyping(ctx, all)
	if err != nil {
		return nil, err
	}
	var units []*unit
	for _, l := range all {
		if b.checks(l) && slices.ContainsFunc(l.files(), func(path string) bool { return !seen[path] }) {
			u, err := types.unit(l, seen)
			if err != nil {
				return nil, err
			}
			units = append(units, u)
		}
	}
	for _, u := range units {
		for _, f := range u.files {
			u.nameLocks(f)
			if u.hookTests(f); b.Shake {
				u.addPoints(f)
			}
		}
	}
	if err := b.addTestMains(units); err != nil {
		return nil, err
	}
	for _, u := range units {
		for _, f := range u.files {
			if text := f.edited(); text != nil {
				if err := b.replace(f.path, text); err != nil {
					return nil, err
				}
			}
			if !f.swapImports() {
				continue
			}
			name, pkg := u.partOf(f.path)
			p := cmp.Or(found[name], &part{name: name, pkg: pkg, swapped: map[string]string{}})
			found[name], p.exposes = p, p.exposes || exposesLock(f.syntax)
			if p.swapped[f.path], err = b.write(f.path, f.edited()); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// swappedIn returns the parts of l that are not left alone, tests last.
func (ps parts) swappedIn(l listed) (in []*part) {
	for _, file := range l.files() {
		name, _ := l.partOf(file)
		if p := ps[name]; p != nil && p.alone == "" && !slices.Contains(in, p) {
			if p.name == p.pkg {
				in = slices.Insert(in, 0, p)
			} else {
				in = append(in, p)
			}
		}
	}
	return in
}

// tally counts the packages that are swapped, and says which parts are not. A
// package that is left alone counts as that, whatever became of its tests.
func (ps parts) tally() (swapped int, leftAlone []string) {
	packages := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(ps)) {
		p := ps[name]
		switch whole := ps[p.pkg]; {
		case whole != nil && whole != p && whole.alone != "":
		case p.alone == "":
			packages[p.pkg] = true
		default:
			leftAlone = append(leftAlone, "leaving "+p.name+" alone: "+p.alone)
		}
	}
	return len(packages), leftAlone
}
