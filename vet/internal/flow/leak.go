package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/cfg"
	"golang.org/x/tools/go/types/typeutil"
)

// A Leak is a return that keeps a lock which the function releases elsewhere.
type Leak struct {
	Return  token.Pos // the return statement, or the function's closing brace
	Taken   token.Pos
	Lock    string
	Release string // the name of the call that is missing
	Always  bool   // every path to this return holds it
	Next    bool   // Return is a continue or a loop's closing brace, after which the lock's name stands for another
	Never   bool   // no path releases it; Return is then the acquisition
	Failed  bool   // the other returns hand the lock over with their result, and this one has only an error
	Endless bool   // a loop without end follows; Return is then the acquisition too
}

// Leaks returns the leaks in all functions.
func (p *Package) Leaks() []Leak {
	handed := p.handedOver()
	var leaks []Leak
	for _, f := range p.Funcs {
		for _, l := range f.locks {
			if p.confused(f, l) {
				continue
			}
			if pos := p.keptForEver(f, l); pos.IsValid() {
				leaks = append(leaks, Leak{Return: pos, Taken: pos, Lock: l.text, Release: l.release, Endless: true})
				continue
			}
			if !l.cycled && !f.returnsWithout(l) {
				if !handed[l.place.Class()] && p.abandons(f, l) {
					leaks = append(leaks, Leak{Return: l.lastTaken(), Taken: l.lastTaken(), Lock: l.text, Release: l.release, Never: true})
				}
				for _, e := range f.exits {
					if p.strands(f, l, e) {
						leaks = append(leaks, Leak{Return: e.stmt.Pos(), Taken: l.taken, Lock: l.text, Release: l.release, Always: true, Failed: true})
					} else if p.missesHeir(f, l, e) {
						leaks = append(leaks, Leak{Return: e.stmt.Pos(), Taken: l.taken, Lock: l.text, Release: l.release, Always: true})
					}
				}
				continue
			}
			for _, turn := range f.turns {
				if pos := p.skipsRelease(f, l, turn); pos.IsValid() && !handed[l.place.Class()] {
					leaks = append(leaks, Leak{Return: pos, Taken: l.taken, Lock: l.text, Release: l.release, Always: true, Next: true})
				} else if p.fallsThrough(f, l, turn) && !handed[l.place.Class()] {
					leaks = append(leaks, Leak{Return: turn.block.Succs[0].Stmt.End() - 1, Taken: l.taken, Lock: l.text, Release: l.release, Next: true})
				}
			}
			onPurpose := handed[l.place.Class()] || f.lends(l) || f.saysHandsOver() && (f.Sig.Results().Len() > 0 && !p.neverRelieved(f, l) || !f.returnsWithout(l))
			for _, e := range f.exits {
				ways := e.state.ways(l)
				// Where a loop keeps one and the same lock, the first turns show the fault.
				doubted := p.unsure(e.state, l)
				if doubted && !l.correlated && p.fixed(f, l) {
					ways = slices.DeleteFunc(slices.Clone(ways), func(w way) bool { return w.overflowed })
					doubted = p.someWay(e.state, l, func(w way) bool { return !w.sure() && !w.overflowed })
				}
				keeps := func(w way) bool { return w.left() > 0 }
				always := !slices.ContainsFunc(ways, func(w way) bool { return !keeps(w) })
				switch {
				case !slices.ContainsFunc(ways, func(w way) bool { return keeps(w) && (always || !w.unlikely) }):
				case !always && l.correlated, doubted, endsProgram(e):
				case onPurpose && !(always && f.returnsWithout(l) && (p.fails(f, e.stmt) || p.bailsOut(f, l, e))):
				default:
					leaks = append(leaks, Leak{Return: e.stmt.Pos(), Taken: l.taken, Lock: l.text, Release: l.release, Always: always})
				}
			}
		}
	}
	return leaks
}

// skipsRelease returns the continue that ends turn, if that keeps l, and the loop's next turn won't show that by waiting
// for l: it has another lock by then, or only tries this one.
func (p *Package) skipsRelease(f *Func, l *lock, turn exit) token.Pos {
	loop, branch := turn.block.Succs[0].Stmt, turn.block.Stmt
	ways := slices.DeleteFunc(slices.Clone(turn.state.ways(l)), func(w way) bool { return !w.sure() })
	if !l.changesIn(loop) && !p.tries(f, l, loop) || len(ways) == 0 || !all(ways, func(w way) bool { return w.left() > 0 }) || l.taken < loop.Pos() ||
		!slices.ContainsFunc(l.releases, func(pos token.Pos) bool { return branch.End() < pos && pos < loop.End() }) {
		return token.NoPos
	}
	from := branch.Pos()
	if n := len(turn.block.Nodes); n > 0 {
		from = turn.block.Nodes[n-1].End()
	}
	c, _ := f.Cursor.FindNode(loop)
	for jump := range c.Preorder((*ast.BranchStmt)(nil)) {
		if stmt := jump.Node().(*ast.BranchStmt); stmt.Tok == token.CONTINUE && stmt.Pos() >= from {
			return stmt.Pos()
		}
	}
	return token.NoPos
}

// tries reports whether all that takes l in n is a call like TryLock.
func (p *Package) tries(f *Func, l *lock, n ast.Node) bool {
	return !slices.ContainsFunc(l.takes, func(pos token.Pos) bool {
		call, _ := p.callAt(f, pos).node.(*ast.CallExpr)
		if call == nil || !Spans(n, pos) {
			return false
		}
		op, _ := p.OpOf(call)
		return op.Verb != Try
	})
}

// changesIn reports whether l is another lock on each turn of loop.
func (l *lock) changesIn(loop ast.Stmt) bool {
	return l.place.root != nil && within(loop, l.place.root) || l.place.varies()
}

// fallsThrough reports whether turn, the end of a loop's body, can be reached with that turn's own l, since only some branches release it.
func (p *Package) fallsThrough(f *Func, l *lock, turn exit) bool {
	loop := turn.block.Succs[0].Stmt
	if !l.changesIn(loop) || turn.block.Kind != cfg.KindIfDone || p.escapes(turn.state, l) ||
		slices.ContainsFunc(slices.Concat(l.takes, l.releases), func(pos token.Pos) bool { return !Spans(loop, pos) || p.callAt(f, pos).IsDeferred() }) {
		return false
	}
	take := p.callAt(f, l.taken)
	var releases []Point
	for _, pos := range l.releases {
		releases = append(releases, p.callAt(f, pos))
	}
	c, _ := f.Cursor.FindNode(take.node)
	return len(releases) > 0 && c.Parent().Parent().Parent().Node() == loop && lastStatement(c.Parent().Parent().Node()) == turn.block.Stmt &&
		!p.tiedByBranch(f, l) && take.avoiding(releases)[turn.block]
}

// neverRelieved reports whether all of f's callers are in sight, and none of them releases l.
func (p *Package) neverRelieved(f *Func, l *lock) bool {
	return len(f.sites) > 0 && !f.opaque && !p.Public(f) && !returnsFunc(f.Sig) && !p.relieved(f, l.place.Class(), maxCallers)
}

// keptForEver returns an acquisition of l after which f goes round a loop without end, and never releases it.
func (p *Package) keptForEver(f *Func, l *lock) token.Pos {
	class := l.place.Class()
	if f.InTest || class == nil || l.borrowed || !class.IsField() && !l.place.global() || !p.Owns(class) ||
		!slices.ContainsFunc(f.graph.Blocks, func(b *cfg.Block) bool { return isEndless(b.Stmt) }) || !p.fixed(f, l) {
		return token.NoPos
	}
	for _, pos := range l.takes {
		take := p.callAt(f, pos)
		if take.Func != f {
			continue
		}
		later := successors(take.block)
		goesOn := func(at Point) bool { return later[at.block] || at.block == take.block && at.Pos() > pos }
		// A block that leads nowhere returns, panics or ends the program.
		if len(later) == 0 || slices.ContainsFunc(f.graph.Blocks, func(b *cfg.Block) bool {
			return later[b] && len(b.Succs) == 0 && (b.Kind != cfg.KindSelectAfterCase || len(b.Nodes) > 0)
		}) ||
			slices.ContainsFunc(l.releases, func(pos token.Pos) bool {
				release := p.callAt(f, pos)
				return goesOn(release) && !release.IsDeferred()
			}) {
			continue
		}
		// A Cond or a callee may give it up for a while, and a lock that nobody else takes only keeps a second run out.
		if !p.lentOut(f, l) && slices.ContainsFunc(p.Funcs, func(g *Func) bool {
			return g != f && !g.InTest && (!l.read && g.Takes(class) || g.TakesForWriting(class))
		}) {
			return pos
		}
	}
	return token.NoPos
}

// isEndless reports whether n, which may be nil, is a for statement that has no condition.
func isEndless(n ast.Node) bool {
	loop, ok := n.(*ast.ForStmt)
	return ok && loop.Cond == nil
}

// lentOut reports whether l can be released where f doesn't show it.
func (p *Package) lentOut(f *Func, l *lock) bool {
	class := l.place.Class()
	for _, steps := range p.condLocks {
		if steps[len(steps)-1].field == class {
			return true
		}
	}
	for n := range ast.Preorder(f.Cursor.Node()) {
		if call, ok := n.(*ast.CallExpr); ok && p.SyncCall(call) == "Cond.Wait" {
			return true
		}
	}
	return l.reentrant || slices.ContainsFunc(p.Funcs, func(g *Func) bool { return g.Releases(class) })
}

// callAt returns the Point of the outermost call that starts at pos in f.
func (p *Package) callAt(f *Func, pos token.Pos) Point {
	var call *ast.CallExpr
	c, _ := f.Cursor.FindByPos(pos, pos+1)
	for outer := range c.Enclosing((*ast.CallExpr)(nil)) {
		if outer.Node().Pos() == pos {
			call = outer.Node().(*ast.CallExpr)
		}
	}
	at, _ := p.At(call)
	return at
}

// lends reports whether some caller of f releases l, having come by it only through f.
func (f *Func) lends(l *lock) bool {
	return slices.ContainsFunc(f.sites, func(s site) bool {
		return slices.ContainsFunc(s.Func.locks, func(theirs *lock) bool {
			return theirs.place.Class() == l.place.Class() && len(theirs.releases) > 0 && slices.Equal(theirs.takes, []token.Pos{s.Pos()})
		})
	})
}

// abandons reports whether f takes l, and leaves nobody to release it.
func (p *Package) abandons(f *Func, l *lock) bool {
	class := l.place.Class()
	if f.Decl == nil || f.InTest || !l.taken.IsValid() || l.borrowed || class == nil || !f.keeps(l) || f.isForLocking(l) {
		return false
	}
	// A parameter's lock has another name for whoever may release it, and a literal may be paired with another function value.
	if f.Declares(class) && (class.Kind() != types.ParamVar || !f.Spawned()) || f.Literal() && p.releasedByValue(f.Decl, class) {
		return false
	}
	if slices.ContainsFunc(f.exits, func(e exit) bool { return p.escapes(e.state, l) || p.returnsOwner(f, e.stmt, l) }) {
		return false
	}
	// A lock that is only ever tried, and that nothing releases, is a flag.
	if p.tries(f, l, f.Cursor.Node()) && !slices.ContainsFunc(p.Funcs, func(g *Func) bool { return g.unlocks(class) }) {
		return false
	}
	c, _ := f.Cursor.FindByPos(l.lastTaken(), l.lastTaken()+1)
	for call := range c.Enclosing((*ast.CallExpr)(nil)) {
		if _, direct := p.OpOf(call.Node().(*ast.CallExpr)); direct || p.returnsLocked(call.Node().(ast.Expr)) {
			return !p.isLatch(class) && !p.relieved(f, class, maxCallers)
		}
	}
	return false
}

// releasedByValue reports whether decl has a method value or a literal that releases a lock of that declaration.
func (p *Package) releasedByValue(decl *ast.FuncDecl, class *types.Var) bool {
	for c := range p.bySyntax[decl].Cursor.Preorder((*ast.SelectorExpr)(nil)) {
		if sel := c.Node().(*ast.SelectorExpr); verbs[sel.Sel.Name] == Unlock && c.ParentEdgeKind() != edge.CallExpr_Fun && p.info.Selections[sel] != nil && p.Receiver(sel).Class() == class {
			return true
		}
	}
	return slices.ContainsFunc(p.Funcs, func(g *Func) bool { return g.Decl == decl && g.Releases(class) })
}

// lastTaken is where l's function last takes it.
func (l *lock) lastTaken() token.Pos { return slices.Max(append([]token.Pos{l.taken}, l.takes...)) }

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

// calledInPlace reports whether f is a function literal that is called where it is written.
func (f *Func) calledInPlace() bool {
	return f.Cursor.ParentEdgeKind() == edge.CallExpr_Fun && f.Cursor.Parent().ParentEdgeKind() == edge.ExprStmt_X
}

// returnsOwner reports whether ret returns a local variable that has l, or in a literal any such object. That is how a look-up
// hands over what it has found, locked.
func (p *Package) returnsOwner(f *Func, ret *ast.ReturnStmt, l *lock) bool {
	return slices.ContainsFunc(ret.Results, func(result ast.Expr) bool {
		return (f.Literal() || p.namesLocal(result)) && l.place.hasPrefix(p.PlaceOf(result))
	})
}

// keeps reports whether some path of f returns with l.
func (f *Func) keeps(l *lock) bool {
	return slices.ContainsFunc(f.exits, func(e exit) bool {
		return slices.ContainsFunc(e.state.ways(l), func(w way) bool { return w.left() > 0 })
	})
}

// escapes reports whether code that we can't follow may have released l, under any name.
func (p *Package) escapes(s state, l *lock) bool {
	return p.someWay(s, l, func(w way) bool { return w.lost && !w.overflowed })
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

// endsProgram reports whether e comes straight after a call of exit or quit, so that nobody will need its locks.
func endsProgram(e exit) bool {
	nodes := e.block.Nodes
	if len(nodes) < 2 {
		return false
	}
	stmt, ok := nodes[len(nodes)-2].(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := stmt.X.(*ast.CallExpr)
	return ok && slices.Contains([]string{"exit", "quit"}, types.ExprString(call.Fun))
}

// confused reports whether f releases a lock that it didn't take, which may be l by another name.
func (p *Package) confused(f *Func, l *lock) bool {
	return slices.ContainsFunc(f.locks, func(other *lock) bool {
		return other.borrowed && other.read == l.read && p.mayBe(l.place, other.place)
	})
}

// unsure reports whether l, under any name, has been lost track of.
func (p *Package) unsure(s state, l *lock) bool {
	return p.someWay(s, l, func(w way) bool { return !w.sure() })
}

// someWay reports whether test holds for a way of l, under any name.
func (p *Package) someWay(s state, l *lock, test func(way) bool) bool {
	for other, ways := range s {
		if p.mayBe(l.place, other.place) && slices.ContainsFunc(ways, test) {
			return true
		}
	}
	return false
}

// handedOver returns the classes of the locks that some function releases with
// no matching acquisition in sight. Others must return with those held.
func (p *Package) handedOver() map[*types.Var]bool {
	handed := map[*types.Var]bool{}
	for _, f := range p.Funcs {
		followed := len(f.sites) > 0 && !f.opaque && !p.Public(f) && !slices.ContainsFunc(f.sites, func(s site) bool { return s.async })
		for _, l := range f.locks {
			_, sure := f.effect(l)
			_, tells := p.outcome(f, l)
			if (sure || tells) && followed && (!f.Declares(l.place.root) || l.place.root.Kind() != types.LocalVar) {
				continue // The release counts as the callers'.
			}
			if outer := p.bySyntax[f.Decl]; f.Literal() && outer != nil && slices.ContainsFunc(outer.locks, func(o *lock) bool {
				return o.taken.IsValid() && o.place.equal(l.place)
			}) {
				continue // It releases what the function around it took.
			}
			for _, e := range f.exits {
				if l.borrowed && slices.ContainsFunc(e.state.ways(l), func(w way) bool { return w.left() < 0 }) {
					handed[l.place.Class()] = true
				}
			}
		}
	}
	return handed
}

// returnsWithout reports whether some path of f takes l, gives it up and returns.
func (f *Func) returnsWithout(l *lock) bool {
	return slices.ContainsFunc(f.exits, func(e exit) bool {
		return slices.ContainsFunc(e.state.ways(l), func(w way) bool { return w.taken && w.left() == 0 })
	})
}

// bailsOut reports whether e, which keeps l, leaves f early with nothing to show for it, though f's main path succeeds without keeping l.
// Nobody can take over such a hold: it has gone to no goroutine, and the caller can't tell that it is there.
func (p *Package) bailsOut(f *Func, l *lock, e exit) bool {
	last := slices.MaxFunc(f.exits, func(a, b exit) int { return cmp.Compare(a.stmt.Pos(), b.stmt.Pos()) })
	empty := func(ret *ast.ReturnStmt) bool {
		return !slices.ContainsFunc(ret.Results, func(r ast.Expr) bool {
			tv := p.info.Types[r]
			return !tv.IsNil() && (tv.Value == nil || tv.Value.String() != "false")
		})
	}
	return all(last.state.ways(l), func(w way) bool { return w.taken && w.left() == 0 }) && empty(e.stmt) &&
		len(e.stmt.Results) == f.Sig.Results().Len() && (len(e.stmt.Results) > 1 || empty(last.stmt)) && !f.givesBefore(e, l)
}

// givesBefore reports whether f sends something or starts a goroutine between its taking l and e, and so may have passed the hold on.
func (f *Func) givesBefore(e exit, l *lock) bool {
	return slices.ContainsFunc(f.stages(), func(s stage) bool { return s.change == given && l.taken < s.end && s.end < e.stmt.Pos() })
}

// fails reports whether ret is an early return of an error.
func (p *Package) fails(f *Func, ret *ast.ReturnStmt) bool {
	n := f.Sig.Results().Len()
	if n == 0 || !IsError(f.Sig.Results().At(n-1).Type()) {
		return false
	}
	c, written := f.Cursor.FindNode(ret)
	if !written {
		return false
	}
	branch, early := c.Parent().Parent().Node().(*ast.IfStmt)
	if len(ret.Results) != n {
		// A bare return has the error that its branch has just tested for.
		if !early || len(ret.Results) > 0 || c.Parent().Node() != branch.Body {
			return false
		}
		test, ok := branch.Cond.(*ast.BinaryExpr)
		return ok && test.Op == token.NEQ && p.info.TypeOf(test.X) == f.Sig.Results().At(n-1).Type() && p.info.Types[test.Y].IsNil()
	}
	return (early || c.ParentEdgeKind() == edge.CaseClause_Body) && !p.info.Types[ret.Results[n-1]].IsNil()
}
