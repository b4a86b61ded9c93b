package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// A Mistake is a way to misuse Lock or Unlock.
type Mistake int

const (
	WrongKind      Mistake = iota // Unlock for RLock, or RUnlock for Lock
	Twice                         // an unlock of what the function has already released
	TwiceByDefer                  // a return at which a deferred unlock will be the second
	NotHeld                       // an unlock of what nobody has locked
	DeferredLock                  // defer mu.Lock(), with no unlock for it to undo
	DeferredHelper                // defer s.lock(), for defer s.lock()()
	AtOnce                        // an unlock straight after its lock, and before a use of the object's fields
	WaitUnheld                    // a Cond's Wait, which unlocks, after its function has released the Cond's lock
	Untested                      // a TryLock whose result is dropped, in a function that goes on as if it knew that
)

// A Misuse is a Mistake in one function.
type Misuse struct {
	Mistake Mistake
	Node    ast.Node // the call, the method value or the return
	Lock    string
	Read    bool      // the call is one for readers
	Other   token.Pos // the acquisition, or for a second unlock the first; none for a DeferredLock of a free lock
}

// Misuses returns the misuses in all functions.
func (p *Package) Misuses() []Misuse {
	var found []Misuse
	reported := map[*lock]bool{} // One mistake throws off the counts after it.
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		at, reached := p.At(call)
		if !reached || len(at.Func.locks) == 0 || c.ParentEdgeKind() == edge.GoStmt_Call {
			continue
		}
		if t, ok := p.dropsRelease(c); ok {
			found = append(found, Misuse{Mistake: DeferredHelper, Node: call, Lock: t.Text})
		}
		if l := p.waitedOn(at, call); l != nil && p.spent(at.state, l, false) {
			found = append(found, Misuse{Mistake: WaitUnheld, Node: call, Lock: l.text, Other: l.released(call.Pos())})
		}
		op, ok := p.OpOf(call)
		if ok && strings.HasPrefix(op.Name, "Try") && c.ParentEdgeKind() == edge.ExprStmt_X && p.reliesOn(at, op.Targets[0]) {
			found = append(found, Misuse{Mistake: Untested, Node: call, Lock: op.Targets[0].Text})
		}
		if !ok || op.Verb != Lock && op.Verb != Unlock || op.Targets[0].release == itsFunction {
			continue
		}
		l := at.Func.lockAt(op.Targets[0].Place, op.Targets[0].Read)
		if m, ok := p.misuse(at, op.Verb, l, c.ParentEdgeKind() == edge.DeferStmt_Call); ok && (!reported[l] || m.Mistake == WrongKind) {
			reported[l] = true
			found = append(found, m)
		} else if op.Verb == Unlock && p.guardsNothing(at, c.Parent(), l) {
			found = append(found, Misuse{Mistake: AtOnce, Node: call, Lock: l.text, Read: l.read})
		}
	}
	for _, f := range p.Funcs {
		for _, l := range f.locks {
			for _, e := range f.exits {
				if release := p.returnsWrongRelease(f, l, e); release != nil {
					found = append(found, Misuse{WrongKind, release, l.text, !l.read, l.hold(e.stmt.Pos()).Taken})
				}
				if !reported[l] && p.spent(e.state, l, len(l.takes) == 1 || !l.correlated) && all(e.state.ways(l), func(w way) bool { return w.deferred > 0 }) {
					found = append(found, Misuse{TwiceByDefer, e.stmt, l.text, l.read, l.released(e.stmt.Pos())})
				}
			}
		}
	}
	return found
}

// reliesOn reports whether the block that tries t at at goes on to take it, or to defer its release.
// A plain release after a try is a way to make sure that a lock is free, and a test may know the outcome.
func (p *Package) reliesOn(at Point, t Target) bool {
	l := at.Func.lockAt(t.Place, t.Read)
	later := slices.DeleteFunc(slices.Concat(l.takes, l.releases), func(pos token.Pos) bool { return pos <= at.Pos() })
	if len(later) == 0 || at.Func.InTest {
		return false
	}
	next := slices.Min(later)
	return at.Func.sameBlock(at.Pos(), next) && (p.callAt(at.Func, next).IsDeferred() || slices.Contains(l.takes, next) && !p.isTry(at.Func, next))
}

// returnsWrongRelease returns the method value that e returns, if e keeps l and that is the release of l's other side.
func (p *Package) returnsWrongRelease(f *Func, l *lock, e exit) ast.Expr {
	for _, result := range e.stmt.Results {
		method, ok := result.(*ast.SelectorExpr)
		if !ok || verbs[method.Sel.Name] != Unlock || p.info.Selections[method] == nil || readName.MatchString(method.Sel.Name) == l.read || !p.Receiver(method).equal(l.place) {
			continue
		}
		if other := f.lockAt(l.place, !l.read); other != nil && all(e.state.ways(l), func(w way) bool { return w.left() > 0 }) && all(e.state.ways(other), func(w way) bool { return w.net == 0 }) {
			return method
		}
	}
	return nil
}

// waitedOn returns the lock that call, at at, gives up, if call is a Cond's Wait and its function uses that lock.
func (p *Package) waitedOn(at Point, call *ast.CallExpr) *lock {
	if p.SyncCall(call) != "Cond.Wait" {
		return nil
	}
	pl, known := p.CondLock(p.Receiver(ast.Unparen(call.Fun).(*ast.SelectorExpr)))
	if !known {
		return nil
	}
	return at.Func.lockAt(pl, false)
}

func (p *Package) misuse(at Point, verb Verb, l *lock, deferred bool) (Misuse, bool) {
	m := Misuse{Node: at.node, Lock: l.text, Read: l.read}
	holds := p.Holds(at)
	held := func(read bool) bool {
		i := slices.IndexFunc(holds, func(h Hold) bool { return h.Read == read && !h.Sometimes && h.Place.equal(l.place) })
		if i >= 0 {
			m.Other = holds[i].Taken
		}
		return i >= 0
	}
	other := at.Func.lockAt(l.place, !l.read)
	switch {
	case verb == Lock:
		m.Mistake = DeferredLock
		held(l.read)
		return m, deferred && !p.unsure(at.state, l) && !slices.ContainsFunc(at.Func.locks, func(o *lock) bool {
			return len(o.releases) > 0 && p.mayBe(l.place, o.place)
		}) && (m.Other.IsValid() || !at.Func.Literal() && !at.Func.saysHandsOver() && !at.Func.trusted())
	case all(at.state.ways(l), func(w way) bool { return w.sure() && w.net <= 0 }) && held(!l.read):
		// A deferred one is right if the function changes sides before it returns.
		m.Mistake = WrongKind
		return m, (!l.reentrant || len(l.takes) == 0 && len(other.releases) == 0) &&
			(!deferred || !slices.ContainsFunc(l.takes, func(pos token.Pos) bool { return pos > at.node.Pos() }))
	case !deferred && !l.reentrant && other != nil && endsSectionOf(at, other, l):
		m.Mistake, m.Other = WrongKind, other.hold(at.Pos()).Taken
		return m, true
	}
	m.Mistake, m.Other = Twice, l.released(at.node.Pos())
	if p.unowned(at, l) || !deferred && p.contradicted(at, l) {
		m.Mistake, m.Other = NotHeld, token.NoPos
		return m, true
	}
	if p.overdrawn(at, l, deferred) {
		return m, true
	}
	// A test often unlocks in a branch that an assertion then ends, so there one path proves nothing.
	unconditional := !at.Func.InTest && (at.Func.sameBlock(l.hold(at.Pos()).Taken, at.Pos()) || !l.correlated && at.Func.sameBlock(l.taken, at.Pos()))
	return m, !deferred && p.spent(at.state, l, unconditional) && !p.waitsBetween(at.Func, m.Other, at.Pos())
}

// endsSectionOf reports whether at, a release of l, follows an acquisition of other in its block, with no use of either between. In a loop
// that shows a release of the wrong kind where the counts don't, since each turn throws those off further.
func endsSectionOf(at Point, other, l *lock) bool {
	taken := other.hold(at.Pos()).Taken
	between := func(pos token.Pos) bool { return taken < pos && pos < at.Pos() }
	return taken < at.Pos() && at.Func.sameBlock(taken, at.Pos()) && !slices.ContainsFunc(slices.Concat(other.releases, l.takes), between)
}

// overdrawn reports whether the release of l at at is a second one with no acquisition in sight: it follows
// the release of a caller's hold, or every turn of its loop makes it for one hold from before the loop.
func (p *Package) overdrawn(at Point, l *lock, deferred bool) bool {
	if l.reentrant || at.Func.InTest || p.escapes(at.state, l) {
		return false
	}
	if !l.taken.IsValid() {
		return !l.read && len(at.Func.locks) == 1 && all(at.state.ways(l), func(w way) bool { return w.left() < 0 })
	}
	c, _ := at.Func.Cursor.FindNode(at.node)
	body := c.Parent().Parent()
	if deferred || body.ParentEdgeKind() != edge.RangeStmt_Body && body.ParentEdgeKind() != edge.ForStmt_Body || !at.Loops() {
		return false
	}
	fixed := !slices.ContainsFunc(l.place.steps, func(s step) bool { return s.field == nil }) && l.place.root != nil && p.Stable(l.place.root)
	return fixed && len(l.takes) == 1 && at.Func.sameBlock(l.taken, body.Parent().Node().Pos())
}

// guardsNothing reports whether stmt, the release of l at at, ends its function's only hold on l as soon as that begins, though
// the function goes on to use the fields beside l. An empty section that only waits for the lock's holder has no use for them.
func (p *Package) guardsNothing(at Point, stmt inspector.Cursor, l *lock) bool {
	owner, field := l.place.split()
	if len(l.takes) != 1 || len(l.releases) != 1 || field == nil || at.Func.InTest || !p.Does(stmt.Node(), Unlock) {
		return false
	}
	if before, ok := stmt.PrevSibling(); !ok || before.Node().Pos() != l.taken || !p.Does(before.Node(), Lock) {
		return false
	}
	for later, ok := stmt.NextSibling(); ok; later, ok = later.NextSibling() {
		for c := range later.Preorder((*ast.SelectorExpr)(nil)) {
			e := c.Node().(*ast.SelectorExpr)
			object, used := p.PlaceOf(e).split()
			if used != nil && object.equal(owner) && !IsLock(used.Type()) && SyncType(used.Type()) == "" && !IsChannel(used.Type()) {
				return true
			}
		}
	}
	return false
}

// waitsBetween reports whether f waits between two positions. The other goroutine may hand it a lock meanwhile.
func (p *Package) waitsBetween(f *Func, from, to token.Pos) bool {
	return slices.ContainsFunc(f.stages(), func(s stage) bool { return from < s.end && s.end <= to && p.awaits(s) })
}

// unowned reports whether nobody can have l to give up at at. Its function never takes it, no caller holds it, and no function returns with it.
func (p *Package) unowned(at Point, l *lock) bool {
	f, class := at.Func, l.place.Class()
	if !l.borrowed || class == nil || class.Exported() || !class.IsField() || !p.Owns(class) || l.place.Indirect() || f.Literal() || f.InTest || f.opaque || f.Spawned() ||
		len(f.sites) == 0 && !f.Decl.Name.IsExported() || slices.Contains(f.inherited, class) || f.trusted() || lockName.MatchString(f.Decl.Name.Name) ||
		slices.ContainsFunc(f.sites, func(s site) bool { return p.MayHaveLocked(s.Point) }) {
		return false
	}
	return !p.leftLocked()[class] && !slices.ContainsFunc(f.locks, func(o *lock) bool { return o.place.Class() == class && o.taken.IsValid() })
}

// contradicted reports whether at releases l in an early exit, though the rest of its function starts by taking l.
// If the caller has the lock, that acquisition deadlocks, and if not, this release stops the program.
func (p *Package) contradicted(at Point, l *lock) bool {
	f := at.Func
	if f.Literal() || l.reentrant || !slices.Equal(at.state.ways(l), untouched) || p.MayHaveLocked(at) || !l.taken.IsValid() || l.released(l.taken) != at.Pos() {
		return false
	}
	c, _ := f.Cursor.FindByPos(l.taken, l.taken+1)
	for call := range c.Enclosing((*ast.CallExpr)(nil)) {
		take, _ := p.At(call.Node())
		_, direct := p.OpOf(call.Node().(*ast.CallExpr))
		return direct && enclosingBlock(c) == f.Decl.Body && slices.Equal(take.state.ways(l), untouched)
	}
	return false
}

// findLeftLocked returns the declarations of the locks that a call can return with.
// That includes any whose address a helper is given, or that has a method like TryLockCtx called, since those may take it in a way that isn't followed.
func (p *Package) findLeftLocked() map[*types.Var]bool {
	left := map[*types.Var]bool{}
	for _, f := range p.Funcs {
		for _, l := range f.changed {
			left[l.place.Class()] = left[l.place.Class()] || l.taken.IsValid()
		}
	}
	for c := range p.Root.Preorder((*ast.UnaryExpr)(nil)) {
		if e := c.Node().(*ast.UnaryExpr); e.Op == token.AND && c.ParentEdgeKind() == edge.CallExpr_Args && IsLock(p.info.TypeOf(e.X)) &&
			p.FuncOf(c.Parent().Node().(*ast.CallExpr).Fun) != nil {
			left[p.PlaceOf(e.X).Class()] = true
		}
	}
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && p.info.Selections[method] != nil && verbs[method.Sel.Name] != Unlock && lockName.MatchString(method.Sel.Name) {
			if _, known := p.OpOf(call); !known {
				left[p.PlaceOf(method.X).Class()] = true
			}
		}
	}
	return left
}

// sameBlock reports whether the statements at two positions of f are in one list.
func (f *Func) sameBlock(a, b token.Pos) bool {
	x, ok := f.Cursor.FindByPos(a, a+1)
	y, ok2 := f.Cursor.FindByPos(b, b+1)
	return ok && ok2 && enclosingBlock(x) == enclosingBlock(y)
}

// spent reports whether every path has taken l and given it up, and nobody else can have a hold to give up.
// If the unlock to come is made whatever the path, one path that has given it up is enough.
func (p *Package) spent(s state, l *lock, unconditional bool) bool {
	for other, ways := range s {
		if other != l && p.mayBe(l.place, other.place) && slices.ContainsFunc(ways, func(w way) bool { return w.net > 0 }) {
			return false
		}
	}
	free := func(w way) bool { return w.net == 0 }
	return !l.reentrant && !l.borrowed && !p.unsure(s, l) && all(s.ways(l), func(w way) bool { return w.taken }) &&
		(all(s.ways(l), free) || unconditional && slices.ContainsFunc(s.ways(l), free))
}

// released returns the last release of l before pos.
func (l *lock) released(before token.Pos) token.Pos {
	last := token.NoPos
	for _, pos := range l.releases {
		if pos < before {
			last = max(last, pos)
		}
	}
	return last
}
