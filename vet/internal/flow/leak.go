package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/cfg"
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
					taken := f.lastTaken(l)
					leaks = append(leaks, Leak{Return: taken, Taken: taken, Lock: l.text, Release: l.release, Never: true})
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
			cutShort := p.cutShort(f, l)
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
				case !always && l.correlated && e.stmt != cutShort, doubted, endsProgram(e), p.endsWithTest(f, l):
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
	if !l.changesIn(loop) && !p.isTry(f, l.hold(branch.Pos()).Taken) || len(ways) == 0 || !all(ways, func(w way) bool { return w.left() > 0 }) || l.taken < loop.Pos() ||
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

// isTry reports whether f's acquisition at pos is a call like TryLock.
func (p *Package) isTry(f *Func, pos token.Pos) bool {
	call, ok := p.callAt(f, pos).node.(*ast.CallExpr)
	if !ok {
		return false
	}
	op, _ := p.OpOf(call)
	return op.Verb == Try
}

// cutShort returns the first return between a branch that takes l and one that releases it, if that is for
// the failure of a call that has nothing to do with either. Otherwise it returns nil.
func (p *Package) cutShort(f *Func, l *lock) *ast.ReturnStmt {
	if !l.correlated || !p.fixed(f, l) {
		return nil
	}
	var first *exit
	for i, e := range f.exits {
		if slices.ContainsFunc(e.state.ways(l), func(w way) bool { return w.left() > 0 }) && (first == nil || e.stmt.Pos() < first.stmt.Pos()) {
			first = &f.exits[i]
		}
	}
	if first == nil || !p.followsFailure(f, first.stmt) {
		return nil
	}
	ret := Point{first.stmt, moment{f, first.block, first.state}}
	if !slices.ContainsFunc(l.releases, func(pos token.Pos) bool { return pos > ret.Pos() }) || p.RulesOut(l.hold(ret.Pos()).Taken, []token.Pos{ret.Pos()}) ||
		slices.ContainsFunc(l.releases, func(pos token.Pos) bool { return pos < ret.Pos() && p.callAt(f, pos).Reaches(ret) }) {
		return nil
	}
	return first.stmt
}

// followsFailure reports whether ret is in an if statement that tests what it, or the statement before it, has just assigned.
func (p *Package) followsFailure(f *Func, ret *ast.ReturnStmt) bool {
	c, written := f.Cursor.FindNode(ret)
	if !written || c.Parent().ParentEdgeKind() != edge.IfStmt_Body {
		return false
	}
	branch := c.Parent().Parent()
	var assign ast.Node = branch.Node().(*ast.IfStmt).Init
	if before, ok := branch.PrevSibling(); ok && assign == nil {
		assign = before.Node()
	}
	for target := range Assignments(assign) {
		if id, ok := target.(*ast.Ident); ok && slices.Contains(p.tested(branch.Node()), p.info.ObjectOf(id)) {
			return true
		}
	}
	return false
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

// endsWithTest reports whether l is a variable of f, a test, and f has no literal that could need it after a return.
func (p *Package) endsWithTest(f *Func, l *lock) bool {
	if !p.isTest(f) || !f.Declares(l.place.root) || !l.place.inRoot() || l.place.Indirect() {
		return false
	}
	for range f.Cursor.Preorder((*ast.FuncLit)(nil)) {
		return false
	}
	return true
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
			if !l.borrowed || p.takenAround(f, l) {
				continue
			}
			for _, e := range f.exits {
				if slices.ContainsFunc(e.state.ways(l), func(w way) bool { return w.left() < 0 }) {
					handed[l.place.Class()] = true
				}
			}
		}
	}
	return handed
}

// takenAround reports whether a function around f takes l, so that f only releases that.
func (p *Package) takenAround(f *Func, l *lock) bool {
	for outer := range f.Cursor.Parent().Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		if g := p.bySyntax[outer.Node()]; g != nil && slices.ContainsFunc(g.locks, func(o *lock) bool { return o.taken.IsValid() && o.place.equal(l.place) }) {
			return true
		}
	}
	return false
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
