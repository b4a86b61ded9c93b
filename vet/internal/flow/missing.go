package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// A Need is a hold that some code relies on.
type Need struct {
	Lock  Place
	Write bool   // a read hold is not enough
	For   *Place // the object that is guarded: while it is private, it needs no lock
}

// A Gap is a way to reach some code without the hold that it needs.
type Gap struct {
	ReadOnly  bool      // there is a read hold
	Goroutine bool      // the way starts with a new goroutine
	Call      token.Pos // the call that lacks the hold, when other calls have it
	Instead   string    // a monitor that is held in its place
}

// Missing returns how at is reached without need, or nil unless that is certain.
func (p *Package) Missing(at Point, need Need) *Gap {
	return (&search{p, map[visit]bool{}}).from(at, need, false, Gap{})
}

// A search goes up through callers.
type search struct {
	*Package
	seen map[visit]bool
}

// A visit has no path in it, since recursion can lengthen one without end.
type visit struct {
	node        ast.Node
	fun         *Func
	root, class *types.Var
}

// from searches from at. gap is what has been learned on the way there.
func (s *search) from(at Point, need Need, async bool, gap Gap) *Gap {
	f := at.Func
	alone := false // f has taken a lock that it could not if its caller held it
	locks := slices.Concat(f.locks, slices.Collect(maps.Keys(at.state)))
	slices.SortFunc(locks, func(a, b *lock) int { return strings.Compare(a.text, b.text) })
	for _, l := range locks {
		ways := at.state.ways(l)
		held := slices.ContainsFunc(ways, func(w way) bool {
			return w.lost || w.net > 0 || w.net == 0 && l.borrowed && !async
		})
		switch {
		case !s.mayBe(l.place, need.Lock):
			if l.reentrant && gap.Instead == "" && !slices.ContainsFunc(ways, func(w way) bool { return !w.sure() || w.net <= 0 }) {
				gap.Instead = l.text
			}
		case held && l.read && need.Write:
			gap.ReadOnly = true
		case held:
			return nil
		case l.place.equal(need.Lock) && !l.reentrant:
			alone = alone || !slices.ContainsFunc(ways, func(w way) bool { return !w.taken && w.net == 0 })
		}
	}
	switch {
	case async:
		gap.Goroutine = true
		return &gap
	case need.For != nil && s.private(*need.For, at), s.inIterator(at):
		return nil
	case alone:
		return &gap
	}
	return s.callers(f, need, gap)
}

func (s *search) callers(f *Func, need Need, gap Gap) *Gap {
	open := len(f.sites) == 0 && !f.opaque || s.Public(f)
	if open && !s.trusted(f) {
		return &gap
	}
	var found *Gap
	var call token.Pos
	held := false
	for _, site := range f.sites {
		outer := Need{Lock: s.rebase(need.Lock, f, site.call(), site.fun), Write: need.Write}
		if need.For != nil {
			outer.For = new(s.rebase(*need.For, f, site.call(), site.fun))
		}
		v := visit{site.node, f, outer.Lock.root, outer.Lock.class()}
		if s.seen[v] {
			continue
		}
		s.seen[v] = true
		if g := s.from(site.Point, outer, site.async, gap); g == nil {
			held = true
		} else if found == nil {
			found, call = g, site.node.Pos()
		}
	}
	if found != nil && !found.Call.IsValid() && !f.literal() && (held || s.trusted(f)) {
		found.Call = call
	}
	return found
}

// inIterator reports whether at is in the body of a loop over a function, which may hold a lock meanwhile.
func (p *Package) inIterator(at Point) bool {
	for c := range at.Func.Cursor.Preorder((*ast.RangeStmt)(nil)) {
		loop := c.Node().(*ast.RangeStmt)
		if _, ok := p.info.TypeOf(loop.X).Underlying().(*types.Signature); ok && within(loop.Body, at.node) {
			if call, ok := loop.X.(*ast.CallExpr); !ok || !p.callsAtOnce(call) {
				return true
			}
		}
	}
	return false
}
