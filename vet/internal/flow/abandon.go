package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

// This file is about a function that releases a lock on none of its paths. That is a fault only where nobody else can.

// abandons reports whether f takes l, and leaves nobody to release it.
func (p *Package) abandons(f *Func, l *lock) bool {
	class := l.place.Class()
	if f.Decl == nil || f.InTest || !l.taken.IsValid() || l.borrowed || class == nil || !f.keeps(l) || f.isForLocking(l) {
		return false
	}
	// A parameter's lock has another name for whoever may release it, and a literal may be paired with another function value.
	if f.Declares(class) && (class.Kind() != types.ParamVar || !f.Spawned()) || f.Literal() && p.releasedByValue(f, class) {
		return false
	}
	if slices.ContainsFunc(f.exits, func(e exit) bool { return p.escapes(e.state, l) || p.returnsOwner(f, e.stmt, l) }) {
		return false
	}
	// A lock that is only ever tried, and that nothing releases, is a flag.
	waits := slices.ContainsFunc(l.takes, func(pos token.Pos) bool { return !p.isTry(f, pos) })
	if !waits && !slices.ContainsFunc(p.Funcs, func(g *Func) bool { return g.unlocks(class) }) {
		return false
	}
	taken := f.lastTaken(l)
	c, _ := f.Cursor.FindByPos(taken, taken+1)
	for call := range c.Enclosing((*ast.CallExpr)(nil)) {
		if _, direct := p.OpOf(call.Node().(*ast.CallExpr)); direct || p.returnsLocked(call.Node().(ast.Expr)) {
			return !p.isLatch(class) && !p.relieved(f, class, maxCallers)
		}
	}
	return false
}

// releasedByValue reports whether the declaration around f has a method value or a literal that releases a lock of that declaration.
func (p *Package) releasedByValue(f *Func, class *types.Var) bool {
	for c := range cmp.Or(p.bySyntax[f.Decl], f).Cursor.Preorder((*ast.SelectorExpr)(nil)) {
		if sel := c.Node().(*ast.SelectorExpr); verbs[sel.Sel.Name] == Unlock && c.ParentEdgeKind() != edge.CallExpr_Fun && p.info.Selections[sel] != nil && p.Receiver(sel).Class() == class {
			return true
		}
	}
	return slices.ContainsFunc(p.Funcs, func(g *Func) bool { return g.Decl == f.Decl && g.Releases(class) })
}

// lastTaken is where f last takes l.
func (f *Func) lastTaken(l *lock) token.Pos { return l.hold(f.Cursor.Node().End()).Taken }

// isForLocking reports whether f's name, comment or result shows that its callers come to it for a hold, or it has one statement that ends by taking l.
func (f *Func) isForLocking(l *lock) bool {
	take, _ := f.Cursor.FindByPos(l.taken, l.taken+1)
	last := lastStatement(enclosingBlock(take))
	brief := len(f.body().List) == 1 && (last == nil || Spans(last, l.taken)) && !(f.Literal() && f.Spawned())
	return brief || returnsFunc(f.Sig) || f.saysHandsOver() || !f.Literal() && lockName.MatchString(f.Decl.Name.Name)
}

func (f *Func) body() *ast.BlockStmt {
	if lit, ok := f.Cursor.Node().(*ast.FuncLit); ok {
		return lit.Body
	}
	return f.Decl.Body
}

// isLatch reports whether locks of that declaration are taken only to wait: a goroutine releases one for its starter, or it starts out held.
func (p *Package) isLatch(class *types.Var) bool {
	return slices.ContainsFunc(p.Funcs, func(g *Func) bool {
		return g.Spawned() && g.Releases(class) || g.Initializes() && g.AlwaysAcquires() && g.Takes(class)
	})
}

// returnsOwner reports whether ret returns a local variable that has l, or in a literal any such object. That is how a look-up
// hands over what it has found, locked.
func (p *Package) returnsOwner(f *Func, ret *ast.ReturnStmt, l *lock) bool {
	return slices.ContainsFunc(ret.Results, func(result ast.Expr) bool {
		return (f.Literal() || p.namesLocal(result)) && l.place.hasPrefix(p.PlaceOf(result))
	})
}

// relieved reports whether a caller of f, up to depth calls away, may release a hold that f leaves on a lock of that declaration.
// What starts a goroutine is no caller.
func (p *Package) relieved(f *Func, class *types.Var, depth int) bool {
	return depth > 0 && slices.ContainsFunc(f.sites, func(s site) bool {
		return !s.async && p.relieved(s.Func, class, depth-1) || slices.ContainsFunc(s.Func.locks, func(l *lock) bool {
			return l.place.Class() == class && (l.borrowed || !s.async && p.releasesNext(s.Point, l))
		})
	})
}

// releasesNext reports whether at's function has deferred a release of l, or goes on to make one before it takes l again.
func (p *Package) releasesNext(at Point, l *lock) bool {
	next := func(positions []token.Pos) token.Pos {
		first := at.Func.Cursor.Node().End()
		for _, pos := range positions {
			if at.Pos() < pos && pos < first && at.Reaches(p.callAt(at.Func, pos)) {
				first = pos
			}
		}
		return first
	}
	return next(l.releases) < next(l.takes) || slices.ContainsFunc(at.state.ways(l), func(w way) bool { return w.deferred > 0 })
}

// unlocks reports whether f has a release of a lock of that declaration, whoever took it.
func (f *Func) unlocks(class *types.Var) bool {
	return slices.ContainsFunc(f.locks, func(l *lock) bool { return l.place.Class() == class && len(l.releases) > 0 })
}

// strands reports whether e keeps l and returns only an error, where f otherwise hands l over in an object or a function.
func (p *Package) strands(f *Func, l *lock, e exit) bool {
	class := l.place.Class()
	if len(e.stmt.Results) != 2 || !p.info.Types[e.stmt.Results[0]].IsNil() || !p.fails(f, e.stmt) || f.InTest || f.Literal() ||
		class == nil || class.Exported() || !p.Owns(class) || !all(e.state.ways(l), func(w way) bool { return w.sure() && w.left() > 0 }) {
		return false
	}
	// Unless a new result is the only way to the release, a caller may make that whatever the outcome. So may a deferred call.
	result := f.Sig.Results().At(0).Type()
	for c := range f.Cursor.Preorder((*ast.DeferStmt)(nil)) {
		if p.callsBetween(f, c.Node().Pos(), c.Node().End(), result) {
			return false
		}
	}
	if recv := f.Sig.Recv(); recv != nil && types.AssignableTo(recv.Type(), result) {
		return false
	}
	releasers := slices.DeleteFunc(slices.Clone(p.Funcs), func(g *Func) bool { return g.InTest || !g.Releases(class) })
	return (len(releasers) > 0 || returnsFunc(f.Sig)) && !slices.ContainsFunc(releasers, func(g *Func) bool {
		return g.Decl != f.Decl && (g.Sig.Recv() == nil || !types.AssignableTo(g.Sig.Recv().Type(), result))
	}) && !p.callsBetween(f, l.taken, e.stmt.Pos(), result)
}

// missesHeir reports whether e keeps l, and leaves f before that starts the goroutine which releases it.
func (p *Package) missesHeir(f *Func, l *lock, e exit) bool {
	if f.InTest || p.unsure(e.state, l) || !all(e.state.ways(l), func(w way) bool { return w.left() > 0 }) || f.isForLocking(l) || f.givesBefore(e, l) {
		return false
	}
	return slices.ContainsFunc(p.Funcs, func(g *Func) bool {
		return g.Releases(l.place.Class()) && slices.ContainsFunc(g.sites, func(s site) bool { return s.async && s.Func == f && s.Pos() > e.stmt.Pos() })
	})
}

// callsBetween reports whether f, between two positions, calls a function value or a method of a t, which may be the release.
func (p *Package) callsBetween(f *Func, from, to token.Pos, t types.Type) bool {
	for c := range f.Cursor.Preorder((*ast.CallExpr)(nil)) {
		if call := c.Node().(*ast.CallExpr); from < call.Pos() && call.Pos() < to {
			callee, _ := typeutil.Callee(p.info, call).(*types.Func)
			if tv := p.info.Types[call.Fun]; callee == nil && tv.IsValue() && p.FuncOf(call.Fun) == nil || callee != nil && callee.Signature().Recv() != nil &&
				(types.AssignableTo(callee.Signature().Recv().Type(), t) || types.AssignableTo(t, callee.Signature().Recv().Type())) {
				return true
			}
		}
	}
	return false
}
