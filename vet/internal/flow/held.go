package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// A Hold is a lock that a function has taken and not yet given up.
type Hold struct {
	Place           Place
	Read, Reentrant bool
	Text            string
	Taken           token.Pos
	Sometimes       bool // only some paths have it
}

func (l *lock) hold(before token.Pos) Hold {
	h := Hold{l.place, l.read, l.reentrant, l.text, l.taken, false}
	for _, pos := range l.takes {
		if pos < before {
			h.Taken = max(h.Taken, pos)
		}
	}
	return h
}

func all(ways []way, is func(way) bool) bool {
	return !slices.ContainsFunc(ways, func(w way) bool { return !is(w) })
}

// Holds returns the locks that at's function has taken on every path to at, and
// those that it has taken in a branch and keeps until it returns.
func (p *Package) Holds(at Point) []Hold {
	var holds []Hold
	for _, l := range at.Func.locks {
		ways := at.state.ways(l)
		always := all(ways, func(w way) bool { return w.net > 0 })
		sometimes := !always && slices.ContainsFunc(ways, func(w way) bool { return w.net > 0 }) &&
			all(ways, func(w way) bool { return w.left() == 0 })
		if (always || sometimes) && !p.unsure(at.state, l) && !p.releasedAs(at.state, l) {
			h := l.hold(at.node.Pos())
			h.Sometimes = sometimes
			holds = append(holds, h)
		}
	}
	return holds
}

// releasedAs reports whether l may have been released under another name.
func (p *Package) releasedAs(s state, l *lock) bool {
	for other, ways := range s {
		if other != l && p.mayBe(l.place, other.place) && slices.ContainsFunc(ways, func(w way) bool { return w.net < 0 || w.lost && other.place.typ == nil }) {
			return true
		}
	}
	return false
}

// Released returns the locks that at's function may have released for its caller.
func (p *Package) Released(at Point) []Place {
	var places []Place
	for _, l := range at.Func.locks {
		if slices.ContainsFunc(at.state.ways(l), func(w way) bool { return w.net < 0 || w.lost && !w.taken }) {
			places = append(places, l.place)
		}
	}
	return places
}

// LeftHeld returns a hold on t that some path brings to at, a call that takes t.
// Since a condition could rule that path out, the call must not be under one that the hold is not.
func (p *Package) LeftHeld(at Point, t Target) (Hold, bool) {
	l := at.Func.lockAt(t.Place, t.Read)
	if l == nil || l.borrowed || l.place.root == nil || !p.Stable(l.place.root) || p.releasedAs(at.state, l) ||
		l.place.varies() {
		return Hold{}, false
	}
	ways := at.state.ways(l)
	if !all(ways, func(w way) bool { return w.overflowed || w.net >= 0 && w.sure() && !w.unlikely }) ||
		!slices.ContainsFunc(ways, func(w way) bool { return w.net > 0 && w.sure() }) {
		return Hold{}, false
	}
	c, _ := at.Func.Cursor.FindNode(at.node)
	cycled, endless := false, true
	for loop := range c.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if within(loop.Node(), l.place.root) {
			return Hold{}, false // Each turn has a lock of its own.
		}
		if p.endsByFlag(loop) {
			return Hold{}, false // The turn that keeps the lock may be the one that sets the flag.
		}
		endless = endless && isEndless(loop.Node())
		cycled = cycled || anyWithin(loop.Node(), l.releases)
	}
	block := c.Parent().Parent()
	inBlock := func(pos token.Pos) bool {
		other, ok := at.Func.Cursor.FindByPos(pos, pos+1)
		return ok && enclosingBlock(other) == block.Node()
	}
	h := l.hold(at.node.Pos())
	h.Sometimes = true
	if h.Taken < at.node.Pos() && inBlock(h.Taken) {
		return h, true
	}
	// Otherwise the hold is this call's own, from the last turn of a loop.
	h.Taken = at.node.Pos()
	if l.read && !cycled && (len(l.releases) == 0 || l.correlated) || at.Func.Literal() && len(l.releases) == 0 {
		return Hold{}, false // It gathers holds for other code to give up.
	}
	if kind := block.ParentEdgeKind(); kind == edge.ForStmt_Body || kind == edge.RangeStmt_Body {
		return h, true
	}
	// A branch comes round again in a loop that has no end, unless a flag keeps it from that. In another, one that keeps the lock may be for just one turn.
	plain := all(ways, func(w way) bool { return w.deferred == 0 })
	releasedInBlock := slices.ContainsFunc(l.releases, func(pos token.Pos) bool { return pos > h.Taken && inBlock(pos) })
	recurs := !l.correlated && (endless || cycled && plain) || releasedInBlock && (plain || endless && p.decidedAfresh(c))
	return h, recurs && inCycle(at.block) && !slices.ContainsFunc(l.takes, func(pos token.Pos) bool { return pos < h.Taken })
}

// decidedAfresh reports whether the branches around c go only by variables that each turn of its loop declares anew, and tests nowhere else.
func (p *Package) decidedAfresh(c inspector.Cursor) bool {
	for loop := range c.Enclosing((*ast.ForStmt)(nil)) {
		by := p.testedAround(c)
		for other := range loop.Preorder((*ast.IfStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.CaseClause)(nil)) {
			if !other.Contains(c) && slices.ContainsFunc(p.tested(other.Node()), func(obj types.Object) bool { return slices.Contains(by, obj) }) {
				return false
			}
		}
		return !slices.ContainsFunc(by, func(obj types.Object) bool { return !within(loop.Node().(*ast.ForStmt).Body, obj) })
	}
	return false
}

// endsByFlag reports whether loop's whole condition is a local variable, or its negation.
func (p *Package) endsByFlag(loop inspector.Cursor) bool {
	stmt, ok := loop.Node().(*ast.ForStmt)
	if !ok {
		return false
	}
	flag := stmt.Cond
	if not, ok := flag.(*ast.UnaryExpr); ok {
		flag = not.X
	}
	return p.namesLocal(flag)
}

// namesLocal reports whether e is just the name of a local variable.
func (p *Package) namesLocal(e ast.Expr) bool {
	id, _ := e.(*ast.Ident)
	v, ok := p.info.Uses[id].(*types.Var)
	return ok && v.Kind() == types.LocalVar
}

func enclosingBlock(c inspector.Cursor) ast.Node {
	for block := range c.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		return block.Node()
	}
	return nil
}

func (f *Func) lockAt(pl Place, read bool) *lock {
	for _, l := range f.locks {
		if l.read == read && l.place.equal(pl) {
			return l
		}
	}
	return nil
}

// Acquires reports whether f can return with a lock that it took. f may be nil.
func (f *Func) Acquires() bool {
	return f != nil && slices.ContainsFunc(f.locks, f.keeps)
}

// AlwaysAcquires reports whether f returns with a lock that it took on every path, and so leaves the section for others to end.
func (f *Func) AlwaysAcquires() bool {
	return slices.ContainsFunc(f.changed, func(l *lock) bool {
		n, sure := f.effect(l)
		return sure && n > 0
	})
}

// Spawned reports whether f is started as a goroutine.
func (f *Func) Spawned() bool {
	return slices.ContainsFunc(f.sites, func(s site) bool { return s.async })
}

// Held reports whether lock is held at at, by its function or by all that function's callers.
func (p *Package) Held(at Point, lock Place) bool { return p.held(at, lock, 0) }

func (p *Package) held(at Point, lock Place, depth int) bool {
	for l, ways := range at.state {
		if l.place.equal(lock) && all(ways, func(w way) bool { return w.sure() && w.net > 0 }) {
			return true
		}
	}
	f := at.Func
	return depth < maxCallers && len(f.sites) > 0 && !f.opaque && !p.Public(f) && !slices.ContainsFunc(f.sites, func(s site) bool {
		return s.async || !p.held(s.Point, p.rebase(lock, f, s.call(), s.fun), depth+1)
	})
}

// maxCallers is how far above a function its callers' holds are looked for.
const maxCallers = 3

// Around returns the declarations of the locks that are held at at, by its function or by some of its callers.
func (p *Package) Around(at Point) []*types.Var {
	locks := at.holding()
	for _, lock := range at.Func.inherited {
		if !slices.Contains(locks, lock) {
			locks = append(locks, lock)
		}
	}
	return locks
}

// HoldsAny reports whether at's own function holds some lock on every path to at.
func (at Point) HoldsAny() bool { return len(at.holding()) > 0 }

// holding returns the declarations of the locks that are held on every path to at.
func (at Point) holding() []*types.Var {
	var locks []*types.Var
	for l, ways := range at.state {
		if l.place.Class() != nil && all(ways, func(w way) bool { return w.net > 0 }) {
			locks = append(locks, l.place.Class())
		}
	}
	slices.SortFunc(locks, func(a, b *types.Var) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Pos(), b.Pos()))
	})
	return slices.Compact(locks)
}

// findInherited notes for each function what some of its callers hold.
func (p *Package) findInherited() {
	for range maxCallers {
		for _, f := range p.Funcs {
			for _, s := range f.sites {
				if s.async || s.Func.InTest {
					continue
				}
				for _, lock := range p.Around(s.Point) {
					if !slices.Contains(f.inherited, lock) {
						f.inherited = append(f.inherited, lock)
					}
				}
			}
		}
	}
}

// ReadHeld returns a read hold, at at or at a call on the way there, on a lock of
// the object through which data is reached, if nothing is held for writing meanwhile.
func (p *Package) ReadHeld(at Point, data Place) (Hold, bool) { return p.readHeld(at, data, 0) }

func (p *Package) readHeld(at Point, data Place, depth int) (Hold, bool) {
	if data.root == nil || p.Private(data, at) {
		return Hold{}, false
	}
	for _, l := range slices.AppendSeq(slices.Clip(at.Func.locks), maps.Keys(at.state)) {
		if !all(at.state.ways(l), func(w way) bool { return w.sure() && w.net >= 0 && (l.read || w.net == 0 && !l.borrowed) }) {
			return Hold{}, false
		}
	}
	for _, h := range p.Holds(at) {
		if owner, _ := h.Place.split(); data.hasPrefix(owner) && len(h.Place.steps) > 0 || data.global() && h.Place.global() {
			// Another lock of the same object, which a caller holds, may be the one that keeps writers apart.
			another := slices.ContainsFunc(at.Func.inherited, func(lock *types.Var) bool {
				_, _, ok := data.LockOnTheWay(lock)
				return ok && lock != h.Place.Class()
			})
			return h, !h.Sometimes && !another && !at.InIterator()
		}
	}
	for _, s := range at.Func.sites {
		// A literal that is passed to another package may run after the hold is over.
		if s.async || s.Func.InTest || depth == maxCallers || at.Func.Literal() && at.Func.opaque {
			continue
		}
		if h, ok := p.readHeld(s.Point, p.rebase(data, at.Func, s.call(), s.fun), depth+1); ok {
			return h, true
		}
	}
	return Hold{}, false
}

// Takes reports whether f itself takes a lock of that declaration, other than to give it back to its caller.
func (f *Func) Takes(class *types.Var) bool {
	_, ok := f.Taken(class)
	return ok
}

// Taken returns the lock of that declaration that f itself takes, if it has one.
func (f *Func) Taken(class *types.Var) (Place, bool) {
	for _, l := range f.locks {
		if l.place.Class() == class && l.taken.IsValid() && !l.borrowed {
			return l.place, true
		}
	}
	return Place{}, false
}

// Locks reports whether f itself uses any lock.
func (f *Func) Locks() bool { return len(f.locks) > 0 }

// TakesForWriting reports whether f itself takes a lock of that declaration, other than for reading.
func (f *Func) TakesForWriting(class *types.Var) bool {
	return slices.ContainsFunc(f.locks, func(l *lock) bool { return l.place.Class() == class && l.taken.IsValid() && !l.read })
}

// Releases reports whether f gives up a hold that its caller has on a lock of that declaration.
func (f *Func) Releases(class *types.Var) bool {
	return slices.ContainsFunc(f.locks, func(l *lock) bool { return l.place.Class() == class && l.borrowed })
}

// Retakes reports whether f takes h's lock inside loop, and so has let go of it there.
func (f *Func) Retakes(h Hold, loop ast.Node) bool {
	return anyWithin(loop, f.lockAt(h.Place, h.Read).takes)
}

// MayHaveLocked reports whether some path to at has taken a lock, whether or not it still has it.
func (p *Package) MayHaveLocked(at Point) bool {
	return slices.ContainsFunc(at.Func.locks, func(l *lock) bool {
		return slices.ContainsFunc(at.state.ways(l), func(w way) bool { return w.taken || w.lost })
	})
}

// Deliberate reports whether at's function has given thought to holding nothing at at: it has
// let go of a lock that it will take back, has waited, or has taken a token.
func (p *Package) Deliberate(at Point) bool {
	return p.HasWaited(at) || p.hasToken(at) || slices.ContainsFunc(at.Func.locks, func(l *lock) bool {
		return all(at.state.ways(l), func(w way) bool { return w.left() < 0 })
	})
}

// hasToken reports whether at comes after a blocking send of an empty struct, which is how a channel serves as a lock.
func (p *Package) hasToken(at Point) bool {
	return slices.ContainsFunc(at.Func.stages(), func(s stage) bool {
		send, ok := s.cursor.Node().(*ast.SendStmt)
		if !ok || s.end > at.node.Pos() || !types.Identical(p.info.TypeOf(send.Value), types.NewStruct(nil, nil)) {
			return false
		}
		return s.cursor.ParentEdgeKind() != edge.CommClause_Comm ||
			!slices.ContainsFunc(s.cursor.Parent().Parent().Node().(*ast.BlockStmt).List, func(c ast.Stmt) bool { return c.(*ast.CommClause).Comm == nil })
	})
}

// HasWaited reports whether at comes after a receive or a WaitGroup's Wait in its function.
func (p *Package) HasWaited(at Point) bool {
	return slices.ContainsFunc(at.Func.stages(), func(s stage) bool { return p.waitsBefore(s, at) })
}

// HasWaitedForEnd is HasWaited, but leaves out a receive whose value is used. That is a message, whose sender goes on.
func (p *Package) HasWaitedForEnd(at Point) bool {
	return slices.ContainsFunc(at.Func.stages(), func(s stage) bool {
		_, receive := s.cursor.Node().(*ast.UnaryExpr)
		return p.waitsBefore(s, at) && (!receive || s.cursor.ParentEdgeKind() == edge.ExprStmt_X)
	})
}

func (p *Package) waitsBefore(s stage, at Point) bool {
	if s.end > at.node.Pos() || !p.awaits(s) {
		return false
	}
	// The receive of a select has happened only in its own case.
	if clause := s.cursor.Parent(); clause.ParentEdgeKind() == edge.CommClause_Comm {
		return within(clause.Parent().Node(), at.node)
	}
	return true
}

// HasJoined reports whether at comes after a WaitGroup's Wait, which has ended the goroutines that its function shared with.
func (p *Package) HasJoined(at Point) bool {
	return slices.ContainsFunc(at.Func.stages(), func(s stage) bool {
		_, isCall := s.cursor.Node().(*ast.CallExpr)
		return isCall && s.end <= at.node.Pos() && p.awaits(s) && precedes(s.cursor, at.node)
	})
}

// HasStopped is HasWaited, but also counts a call that is named like Stop or Close, and the function around a literal.
func (p *Package) HasStopped(at Point) bool {
	return slices.ContainsFunc(cmp.Or(p.bySyntax[at.Func.Decl], at.Func).stages(), func(s stage) bool {
		return s.end <= at.node.Pos() && s.change == joined && !p.closesChannel(s)
	})
}

func (p *Package) closesChannel(s stage) bool {
	call, ok := s.cursor.Node().(*ast.CallExpr)
	return ok && p.info.Types[call.Fun].IsBuiltin()
}

// awaits reports whether s certainly waits for another goroutine, which a call that is only named so may not.
func (p *Package) awaits(s stage) bool {
	call, ok := s.cursor.Node().(*ast.CallExpr)
	return s.change == joined && (!ok || p.SyncCall(call) == "WaitGroup.Wait")
}
