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
	path, _, _ := strings.Cut(l.ImportPath, " ") // "p [q.test]" is p as q's tests import it.
	switch {
	case !strings.HasSuffix(file, "_test.go") || l.ForTest == "":
		return path, path
	case path == l.ForTest:
		return "the tests of " + path, path
	}
	return "the external tests of " + l.ForTest, l.ForTest
}

// findParts rewrites the user's files among those that are to be built.
func (b *build) findParts(ctx context.Context) (parts, error) {
	all, err := b.list(ctx, nil, b.Packages)
	if err != nil {
		return nil, err
	}
	found, seen := parts{}, map[string]bool{}
	for _, l := range all {
		for _, file := range l.files() {
			if !l.isUsers() || seen[file] {
				continue
			}
			seen[file] = true
			text, err := b.read(file)
			if err != nil {
				return nil, err
			}
			swapped, exposes := rewrite(file, text)
			if swapped == nil {
				continue
			}
			name, pkg := l.partOf(file)
			p := cmp.Or(found[name], &part{name: name, pkg: pkg, swapped: map[string]string{}})
			found[name], p.exposes = p, p.exposes || exposes
			if p.swapped[file], err = b.write(file, swapped); err != nil {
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
