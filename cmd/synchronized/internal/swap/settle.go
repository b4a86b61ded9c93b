package swap

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// settle leaves parts alone until the swap breaks nothing. The compiler is the
// judge, so no way of handing a lock to other code is missed, and the build
// that follows finds its work in the cache.
func (b *build) settle(ctx context.Context, ps parts) error {
	s := settling{build: b, parts: ps, broken: map[string]bool{}, blamed: map[string][]*part{}}
	for len(ps) > 0 {
		all, failed, err := s.compile(ctx)
		if err != nil {
			return err
		}
		if !s.blame(all, failed) {
			break
		}
	}
	return s.acquit(ctx)
}

type settling struct {
	*build
	parts  parts
	broken map[string]bool    // for packages that have failed, whether they do with no swap too
	blamed map[string][]*part // what has been left alone for each
	order  []string           // the keys of blamed
}

// compile returns all packages, and those that fail because of the swap.
func (s *settling) compile(ctx context.Context) (all map[string]listed, failed []listed, err error) {
	list, err := s.list(ctx, s.parts, s.Packages, "-export")
	if err != nil {
		return nil, nil, err
	}
	all = map[string]listed{}
	for _, l := range list {
		if all[l.ImportPath] = l; l.Error != nil {
			failed = append(failed, l)
		}
	}
	if err := s.findBroken(ctx, failed); err != nil {
		return nil, nil, err
	}
	return all, slices.DeleteFunc(failed, func(l listed) bool { return s.broken[l.ImportPath] }), nil
}

// findBroken compiles newly failed packages as they are.
func (s *settling) findBroken(ctx context.Context, failed []listed) error {
	var packages []string
	for _, l := range failed {
		if _, known := s.broken[l.ImportPath]; !known {
			s.broken[l.ImportPath] = false
			packages = append(packages, cmp.Or(l.ForTest, l.path()))
		}
	}
	if len(packages) == 0 {
		return nil
	}
	// Files have no import path, and a profile-guided build renames packages after the main one.
	if slices.ContainsFunc(failed, func(l listed) bool {
		return strings.Contains(l.ImportPath, "command-line-arguments") || l.ForTest == "" && strings.Contains(l.ImportPath, " ")
	}) {
		packages = s.Packages
	}
	plain, err := s.list(ctx, nil, packages, "-export")
	for _, l := range plain {
		if l.Error != nil {
			s.broken[l.ImportPath] = true
		}
	}
	return err
}

// blame leaves the likeliest causes of each failure alone, and reports whether it found any.
func (s *settling) blame(all map[string]listed, failed []listed) bool {
	suspects := make([][]*part, len(failed))
	for i, l := range failed {
		suspects[i] = s.suspects(all, l)
	}
	for i, l := range failed {
		if s.blamed[l.ImportPath] == nil {
			s.order = append(s.order, l.ImportPath)
		}
		s.blamed[l.ImportPath] = append(s.blamed[l.ImportPath], suspects[i]...)
		for _, p := range suspects[i] {
			p.alone = cmp.Or(p.alone, "with the locks swapped, "+firstError(l.Error.Err))
		}
	}
	return len(slices.Concat(suspects...)) > 0
}

// suspects returns l's tests, or else l, or else what it imports.
func (s *settling) suspects(all map[string]listed, l listed) []*part {
	if own := s.parts.swappedIn(l); len(own) > 0 {
		return own[len(own)-1:]
	}
	var imported, exposing []*part
	for _, dep := range l.Deps {
		for _, p := range s.parts.swappedIn(all[dep]) {
			if imported = append(imported, p); p.exposes {
				exposing = append(exposing, p)
			}
		}
	}
	if len(exposing) > 0 {
		return exposing
	}
	return imported
}

// acquit tries each part again that shared the blame for a failure.
func (s *settling) acquit(ctx context.Context) error {
	tried := map[*part]bool{}
	for _, path := range s.order {
		for _, p := range s.blamed[path] {
			if len(s.blamed[path]) == 1 || tried[p] {
				continue
			}
			why := p.alone
			tried[p], p.alone = true, ""
			_, failed, err := s.compile(ctx)
			if err != nil {
				return err
			}
			if len(failed) > 0 {
				p.alone = why
			}
		}
	}
	return nil
}

// firstError picks the first message from the compiler's output.
func firstError(output string) string {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "#") {
			return strings.ReplaceAll(strings.TrimSpace(line), `"`+syncPackage+`".`, "synchronized.")
		}
	}
	return "it does not compile"
}
