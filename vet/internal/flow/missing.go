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

	// Inferred is set if nothing but the code's habits says so. Then only short ways
	// count, and none through generated code or a function that claims to be called with a lock.
	Inferred bool
	Or       []*types.Var // the declarations of locks that would do as well
}

// A Gap is a way to reach some code without the hold that it needs.
type Gap struct {
	ReadOnly  bool      // there is a read hold
	Goroutine bool      // the way starts with a new goroutine
	Call      token.Pos // the call that lacks the hold, when other calls have it
	Instead   string    // a monitor that is held in its place
	Start     *Func     // the outermost function on the way
	Depth     int       // how many calls lie between Start and the code
	alone     bool      // a function on the way takes the lock itself, so its callers can't be holding it
}

// atEdge reports whether g starts in set-up or tear-down, when the object may have just one user. Any other way says more.
func (g *Gap) atEdge() bool {
	return !g.Goroutine && !g.Start.Spawned() && (g.Start.SetsUp() || g.Start.TearsDown())
}

// Missing returns how at is reached without need, or nil unless that is certain.
// A test's call of other code is not counted, since a test can know that it is alone.
func (p *Package) Missing(at Point, need Need) *Gap {
	return (&search{Package: p}).from(at, need, false, Gap{})
}

// maxInferred is how far above a function an Inferred Need is followed.
const maxInferred = 6

// A search goes up through callers.
type search struct {
	*Package
	seen  map[visit]bool
	depth int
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
	alone := gap.alone // f or a callee on the way takes a lock that it could not if its caller held it
	locks := slices.AppendSeq(slices.Clip(f.locks), maps.Keys(at.state))
	for _, l := range locks {
		ways := at.state.ways(l)
		held := slices.ContainsFunc(ways, func(w way) bool {
			return w.lost || w.net > 0 || w.net == 0 && l.borrowed && !async
		})
		switch {
		case held && slices.Contains(need.Or, l.place.Class()):
			return nil
		case !s.mayBe(l.place, need.Lock):
			if l.reentrant && all(ways, func(w way) bool { return w.sure() && w.net > 0 }) && (gap.Instead == "" || strings.Compare(l.text, gap.Instead) < 0) {
				gap.Instead = l.text
			}
		case held && l.read && need.Write:
			gap.ReadOnly = true
		case held:
			return nil
		case l.place.equal(need.Lock) && !l.reentrant:
			alone = alone || !slices.ContainsFunc(ways, func(w way) bool { return !w.taken && w.net == 0 }) ||
				need.Inferred && !l.borrowed && len(l.takes) > 0
		}
	}
	if async {
		gap.Goroutine = true
		return &gap
	}
	gap.Start, gap.Depth, gap.alone = f, s.depth, alone
	switch {
	case need.For != nil && s.Private(*need.For, at), at.InIterator():
		return nil
	case alone && !need.Inferred:
		return &gap
	}
	return s.callers(f, need, gap)
}

func (s *search) callers(f *Func, need Need, gap Gap) *Gap {
	alone := gap.alone
	open := len(f.sites) == 0 && !f.opaque || s.Public(f)
	if need.Inferred {
		if alone && s.depth == maxInferred {
			return &gap
		}
		if s.depth == maxInferred {
			return nil
		}
		if !alone && !f.Literal() && f.trusted() {
			// A comment that only speaks of holding something speaks for unseen callers. A name, or a plain demand, speaks for all.
			if _, demands := f.Demands(); demands || s.trustedByName(f) {
				return nil
			}
			return s.knownCallers(f, need, gap)
		}
		// An unexported function that nothing calls is for another platform, or is dead.
		open = !f.Literal() && f.Decl.Name.IsExported() && (open || f.opaque) || alone && f.opaque
		open = open || f.handedOut && (need.For == nil || need.For.root != nil && need.For.root.Kind() != types.LocalVar)
		if open && !alone && !f.Takes(need.Lock.Class()) && s.mostlyCalledUnder(f, append([]*types.Var{need.Lock.Class()}, need.Or...)) {
			open = false // It is exported, but the package itself calls it as a helper.
		}
		if open && !alone && need.For != nil && f.Param(need.For.root) > 1 && (f.Literal() || f.Sig.Recv() != nil) {
			return nil // Whoever lends an object to a callback may hold its lock meanwhile.
		}
	}
	if open && (alone || need.Inferred || !f.trusted()) {
		return &gap
	}
	return s.knownCallers(f, need, gap)
}

// knownCallers searches from each of f's sites.
func (s *search) knownCallers(f *Func, need Need, gap Gap) *Gap {
	s.depth++
	defer func() { s.depth-- }()
	var found *Gap
	var call token.Pos
	held := false
	for _, site := range f.sites {
		if site.Func.InTest && !f.InTest {
			continue
		}
		// A caller that has waited once, outside any loop, may have been lent another goroutine's hold, though not one that f takes.
		if need.Inferred && (site.Func.generated() || !gap.alone && !site.async && !site.Loops() && s.HasWaited(site.Point)) {
			continue
		}
		outer := need
		outer.Lock = s.rebase(need.Lock, f, site.call(), site.fun)
		if need.For != nil {
			outer.For = new(s.rebase(*need.For, f, site.call(), site.fun))
		}
		v := visit{site.node, f, outer.Lock.root, outer.Lock.Class()}
		if s.seen[v] {
			continue
		}
		if s.seen == nil {
			s.seen = map[visit]bool{}
		}
		s.seen[v] = true
		g := s.through(site, outer, gap)
		if g == nil {
			held = true
		} else if found == nil || need.Inferred && found.atEdge() && !g.atEdge() {
			found, call = g, site.node.Pos()
		}
		if found != nil && held && !(need.Inferred && found.atEdge()) {
			break
		}
	}
	if found != nil && !found.Call.IsValid() && !f.Literal() && (held || f.trusted()) {
		found.Call = call
	}
	return found
}

// mostlyCalledUnder reports whether at least half of the package's calls of f are made with a lock of one of those declarations.
func (p *Package) mostlyCalledUnder(f *Func, locks []*types.Var) bool {
	wanted := func(lock *types.Var) bool { return slices.Contains(locks, lock) }
	calls := f.Calls()
	bare := slices.DeleteFunc(slices.Clone(calls), func(c Call) bool {
		return !c.Async && (slices.ContainsFunc(p.Around(c.Point), wanted) || c.Func.trusted())
	})
	return 2*len(bare) <= len(calls) && slices.ContainsFunc(f.inherited, wanted)
}

// through searches from a site.
func (s *search) through(site site, need Need, gap Gap) *Gap {
	if site.async && len(s.Around(site.start)) > 0 {
		// If the starter waits for the goroutine, its holds cover that too.
		lent := need
		lent.For = nil
		if join := s.joinAfter(site.start); join != nil && s.from(*join, lent, false, gap) == nil {
			return nil
		}
	}
	return s.from(site.Point, need, site.async, gap)
}

// InIterator reports whether at is in the body of a loop over a function, which may hold a lock meanwhile.
func (at Point) InIterator() bool {
	return slices.ContainsFunc(at.Func.iterators(), func(body *ast.BlockStmt) bool { return within(body, at.node) })
}

func (p *Package) findIterators(f *Func) []*ast.BlockStmt {
	var bodies []*ast.BlockStmt
	for c := range f.Cursor.Preorder((*ast.RangeStmt)(nil)) {
		loop := c.Node().(*ast.RangeStmt)
		if _, ok := p.info.TypeOf(loop.X).Underlying().(*types.Signature); ok {
			if call, ok := loop.X.(*ast.CallExpr); !ok || !p.callsAtOnce(call) {
				bodies = append(bodies, loop.Body)
			}
		}
	}
	return bodies
}
