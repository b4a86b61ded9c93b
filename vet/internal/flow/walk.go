package flow

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/cfg"
	"golang.org/x/tools/go/types/typeutil"
)

// An exit is a return, written or not, with the state before the deferred calls.
type exit struct {
	stmt  *ast.ReturnStmt
	block *cfg.Block
	state state
}

// A walker follows one function.
type walker struct {
	*Package
	f     *Func
	block *cfg.Block
	state state
	final bool // the states are complete, so conclusions can be drawn
	last  *moment
}

// walk follows f, unless that is done or under way.
func (p *Package) walk(f *Func) {
	if f.walked {
		return
	}
	f.walked = true
	w := &walker{Package: p, f: f}
	entry := map[*cfg.Block]state{f.graph.Blocks[0]: {}}
	ends := map[*cfg.Block]bool{} // the blocks whose ends control reaches
	for queue := []*cfg.Block{f.graph.Blocks[0]}; len(queue) > 0; queue = queue[1:] {
		b := queue[0]
		ends[b] = w.run(b, entry[b])
		if !ends[b] {
			continue
		}
		for i, next := range b.Succs {
			if w.never(i) {
				continue
			}
			s, grew := w.edge(i), true
			if old, ok := entry[next]; ok {
				s, grew = old.join(s)
			}
			entry[next] = s
			if grew && !slices.Contains(queue[1:], next) {
				queue = append(queue, next)
			}
		}
	}
	w.final = true
	var exits []exit
	for _, b := range f.graph.Blocks {
		// In a function with no locks, the states were complete from the start.
		if s, ok := entry[b]; ok && len(f.locks) > 0 {
			w.run(b, s)
			if ends[b] && endsTurn(b) {
				f.turns = append(f.turns, exit{nil, b, w.state})
			}
		}
		if ends[b] && b.Return() != nil {
			exits = append(exits, exit{b.Return(), b, w.state})
		}
	}
	f.exits = exits
	for _, l := range f.locks {
		l.correlated = l.correlated && p.tied(f, l)
		if n, sure := f.effect(l); n != 0 || !sure {
			f.changed = append(f.changed, l)
		}
	}
	f.result, f.releaser = p.findLockedResult(f), p.findReleaser(f)
}

// endsTurn reports whether b goes on to the next turn of a loop that it is in.
func endsTurn(b *cfg.Block) bool {
	return len(b.Succs) == 1 && b.Stmt != nil && b.Succs[0].Stmt != nil && within(b.Succs[0].Stmt, b.Stmt) &&
		slices.Contains([]cfg.BlockKind{cfg.KindRangeLoop, cfg.KindForPost, cfg.KindForLoop, cfg.KindForBody}, b.Succs[0].Kind)
}

// never reports whether a constant condition keeps the block just run from its i'th successor.
func (w *walker) never(i int) bool {
	if b := w.block; len(b.Succs) == 2 && b.Succs[0].Kind == cfg.KindIfThen {
		value := w.info.Types[b.Succs[0].Stmt.(*ast.IfStmt).Cond].Value
		return value != nil && constant.BoolVal(value) != (i == 0)
	}
	return false
}

// edge returns the state in which the block just run goes to its i'th successor.
func (w *walker) edge(i int) state {
	b, s := w.block, w.state
	if len(b.Succs) == 2 && len(b.Nodes) > 0 {
		if cond, ok := b.Nodes[len(b.Nodes)-1].(ast.Expr); ok {
			return s.assume(w.info, cond, i == 0)
		}
	}
	if b.Kind == cfg.KindSwitchNextCase && b.Succs[i].Kind == cfg.KindSwitchDone {
		for l := range s {
			s = s.change(l, func(way *way) { way.unlikely = way.left() > 0 })
		}
	}
	return s
}

// fatalName matches calls that don't return, even those that the graph can't
// see through, such as a method of testing.TB or of a logger.
var fatalName = regexp.MustCompile(`^((Fatal|Panic)(f|ln|w)?|FailNow|SkipNow)$`)

// run follows b from state s, and reports whether control reaches its end.
func (w *walker) run(b *cfg.Block, s state) bool {
	w.block, w.state = b, s
	for _, n := range b.Nodes {
		var stack []ast.Node
		ast.Inspect(n, func(n ast.Node) bool {
			if n == nil {
				n, stack = stack[len(stack)-1], stack[:len(stack)-1]
			} else if _, ok := n.(*ast.FuncLit); !ok {
				stack = append(stack, n)
				return true
			}
			var parent ast.Node
			for _, parent = range slices.Backward(stack) {
				if _, ok := parent.(*ast.ParenExpr); !ok {
					break
				}
			}
			if _, listed := parent.(*ast.CompositeLit); listed && len(stack) > 1 {
				if call, ok := stack[len(stack)-2].(*ast.CallExpr); ok {
					parent = call // The elements of a list, such as DoAll's, count as arguments.
				}
			}
			w.visit(n, parent)
			return false
		})
		if stmt, ok := n.(*ast.ExprStmt); ok {
			if call, ok := stmt.X.(*ast.CallExpr); ok {
				if fn := typeutil.Callee(w.info, call); fn != nil && fatalName.MatchString(fn.Name()) {
					return false
				}
			}
		}
	}
	return true
}

// visit applies n, whose operands have been visited.
func (w *walker) visit(n, parent ast.Node) {
	switch n := n.(type) {
	case *ast.CallExpr:
		w.record(n)
		w.call(n, parent)
	case *ast.SelectorExpr:
		if sel := w.info.Selections[n]; parent == nil || sel != nil && sel.Kind() == types.FieldVal {
			w.record(n)
		}
		w.value(n, parent)
	case *ast.SendStmt:
		w.record(n)
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			w.record(n)
		}
		w.value(n, parent)
	case *ast.Ident:
		// With no parent, it may be the channel that a loop ranges over.
		if v, ok := w.info.Uses[n].(*types.Var); parent == nil || ok && (v.Kind() == types.PackageVar || w.CopiedMap(n) != nil || v.Kind() == types.LocalVar && w.makesCond[w.f.Decl]) {
			w.record(n)
		}
		w.value(n, parent)
	case *ast.FuncLit:
		w.value(n, parent)
	case *ast.AssignStmt, *ast.ValueSpec:
		for target, value := range Assignments(n) {
			w.assign(target, value)
		}
	}
}

// record keeps the state at n. The first pass does so only until it meets a lock,
// since a function that has one gets a final pass, and most functions have none.
func (w *walker) record(n ast.Node) {
	if !w.final && len(w.f.locks) > 0 {
		return
	}
	if w.last == nil || w.last.block != w.block || !w.last.state.is(w.state) {
		w.last = &moment{w.f, w.block, w.state}
	}
	w.points[n] = w.last
}

// lock returns the function's record of the lock that like describes.
func (w *walker) lock(like lock) *lock {
	for _, l := range w.f.locks {
		if l.read == like.read && l.place.equal(like.place) {
			if l.release == "" {
				l.text, l.release, l.reentrant = like.text, like.release, like.reentrant
			}
			return l
		}
	}
	w.f.locks = append(w.f.locks, &like)
	return &like
}

// lose records that we no longer know who holds pl.
func (w *walker) lose(pl Place) {
	for _, read := range []bool{false, true} {
		w.state = w.state.change(w.lock(lock{place: pl, read: read}), func(way *way) { way.lost, way.overflowed = true, false })
	}
}

// lockName matches names such as lock, RUnlock and tryLockAll, but not Block or getLocked.
var lockName = regexp.MustCompile(`(^r?(un)?lock|Lock|Unlock)([A-Z_]|s?$)`)

func (w *walker) call(call *ast.CallExpr, parent ast.Node) {
	_, deferred := parent.(*ast.DeferStmt)
	_, async := parent.(*ast.GoStmt)
	op, ok := w.OpOf(call)
	if !ok {
		w.otherCall(call, parent)
		return
	}
	for _, t := range op.Targets {
		like := lock{place: t.Place, read: t.Read, reentrant: t.Reentrant, text: t.Text, release: t.release}
		switch l := w.lock(like); {
		case op.Verb == Inquire:
			l.borrowed = l.borrowed || w.final && !slices.ContainsFunc(w.state.ways(l), func(w way) bool { return w.taken })
		case op.Verb != Lock && op.Verb != Try && op.Verb != Unlock:
		case async:
			w.lose(t.Place)
		case op.Verb == Lock:
			w.count(l, +1, deferred, call)
		case op.Verb == Unlock:
			w.count(l, -1, deferred, call)
		default:
			w.try(l, call, outcome{success: 1})
		}
	}
}

// otherCall applies a call that is no operation of a lock's.
func (w *walker) otherCall(call *ast.CallExpr, parent ast.Node) {
	if f := w.FuncOf(call.Fun); f != nil {
		w.apply(f, call, call.Fun, parent)
		return
	}
	applied, fn := w.applyHelper(call, parent), typeutil.Callee(w.info, call)
	if applied || fn == nil {
		return
	}
	w.loseToReleaser(fn)
	if lockName.MatchString(fn.Name()) || strings.HasPrefix(fn.Name(), "unlock") {
		w.loseTo(call, fn)
	}
}

// loseTo loses the locks that call can get at. Its callee is named for locking, but can't be followed.
func (w *walker) loseTo(call *ast.CallExpr, callee types.Object) {
	if _, variable := callee.(*types.Var); variable {
		w.lose(Place{})
		return
	}
	operands := slices.Clone(call.Args)
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && w.info.Selections[sel] != nil {
		operands = append(operands, sel.X)
	}
	for _, e := range operands {
		object := w.PlaceOf(e)
		for _, l := range w.f.locks {
			if l.place.hasPrefix(object) {
				w.lose(l.place)
			}
		}
	}
}

// count takes n holds on l, or gives up -n.
func (w *walker) count(l *lock, n int, deferred bool, call *ast.CallExpr) {
	if w.final {
		ways := w.state.ways(l)
		l.correlated = l.correlated || slices.ContainsFunc(ways, func(w way) bool { return w.left() != ways[0].left() })
		// In a loop that unlocks and locks again, the later turns have taken the lock, but none has a hold of its own.
		held := all(ways, func(w way) bool { return w.taken }) || slices.ContainsFunc(ways, func(w way) bool { return w.taken && (w.net > 0 || w.lost) })
		switch {
		case n < 0 && held:
			l.cycled = l.cycled || inCycle(w.block)
		case n < 0 && !(deferred && l.taken.IsValid()):
			l.borrowed = true
		case n > 0 && !l.taken.IsValid():
			l.taken = call.Pos()
		}
		if n < 0 {
			l.releases = append(l.releases, call.Pos())
		} else if !deferred {
			l.takes = append(l.takes, call.Pos())
		}
	}
	w.state = w.state.change(l, func(way *way) {
		way.unlikely = false
		if deferred {
			way.deferred -= n
		} else {
			way.lent = way.lent || !way.taken && n < 0
			way.net, way.taken = way.net+n, way.taken || n > 0
		}
		if !way.lent && !l.reentrant {
			way.net = max(way.net, 0) // A second unlock stops the program, so no later turn of a loop starts from it.
		}
	})
}

// An outcome has the holds that a call adds if its last result is true or nil, and otherwise.
type outcome struct{ success, failure int }

// try applies a call whose effect on l a later branch can tell.
func (w *walker) try(l *lock, call *ast.CallExpr, o outcome) {
	takes := max(o.success, o.failure) > 0
	if takes && !l.taken.IsValid() {
		l.taken = call.Pos()
	}
	switch {
	case !w.final:
	case takes:
		l.takes = append(l.takes, call.Pos())
	default:
		l.releases = append(l.releases, call.Pos())
		l.borrowed = l.borrowed || !all(w.state.ways(l), func(w way) bool { return w.taken })
	}
	w.state = w.state.update(l, func(before way) []way {
		before.lost, before.try, before.result = before.lost || before.try != nil && before.try != call, call, nil
		after := func(n int, succeeded bool) way {
			w := before
			w.lent = w.lent || !w.taken && n < 0
			w.net, w.taken, w.succeeded = w.net+n, w.taken || n > 0, succeeded
			return w
		}
		return []way{after(o.failure, false), after(o.success, true)}
	})
}

// apply carries over to the caller what f does to locks. fun is the expression for f, and parent is the node around call.
func (w *walker) apply(f *Func, call *ast.CallExpr, fun ast.Expr, parent ast.Node) {
	w.walk(f)
	_, deferred := parent.(*ast.DeferStmt)
	_, async := parent.(*ast.GoStmt)
	async = async || fun != call.Fun // A function that is only handed on may run at any time.
	if fun == call.Fun && w.borrow(call, parent) {
		return
	}
	received := w.receive(f, call, parent)
	for _, l := range f.changed {
		if slices.Contains(received, l) {
			continue
		}
		n, sure := f.effect(l)
		pl := w.rebase(l.place, f, call, fun)
		like := lock{place: pl, read: l.read, reentrant: l.reentrant, text: pl.String(), release: l.release}
		switch o, tells := w.outcome(f, l); {
		case async || pl.root == nil || !sure && (!tells || deferred):
			w.lose(pl)
		case sure:
			w.count(w.lock(like), n, deferred, call)
		default:
			w.try(w.lock(like), call, o)
		}
	}
}

// outcome returns the effect of f on l, if f's last result tells which of two it has had.
func (p *Package) outcome(f *Func, l *lock) (outcome, bool) {
	effects := map[bool]int{}
	for _, e := range f.exits {
		if len(e.stmt.Results) == 0 || len(e.stmt.Results) != f.Sig.Results().Len() {
			return outcome{}, false
		}
		last := p.info.Types[e.stmt.Results[len(e.stmt.Results)-1]]
		isFlag := last.Value != nil && last.Value.Kind() == constant.Bool
		if !isFlag && !last.IsNil() && !refers(f.Sig.Results().At(len(e.stmt.Results)-1).Type()) {
			return outcome{}, false
		}
		succeeds := last.IsNil() || isFlag && constant.BoolVal(last.Value)
		for _, w := range e.state.ways(l) {
			if n, seen := effects[succeeds]; !w.sure() || seen && n != w.left() {
				return outcome{}, false
			}
			effects[succeeds] = w.left()
		}
	}
	o := outcome{effects[true], effects[false]}
	// A lock that is kept only on failure is a leak, which is reported where it is.
	return o, len(effects) == 2 && o.failure <= 0
}

// effect returns the holds on l that a call of f adds, if every path agrees.
func (f *Func) effect(l *lock) (n int, sure bool) {
	var ways []way
	for _, e := range f.exits {
		ways = append(ways, e.state.ways(l)...)
	}
	// A function that only passes a lock around, or calls one that we can't
	// see into, is taken to leave it as it was unless its name says otherwise.
	mayLock := f.Literal() || lockName.MatchString(f.Decl.Name.Name) || returnsFunc(f.Sig)
	for _, w := range ways {
		if w.left() != ways[0].left() || w.lost && (mayLock || l.release != "") {
			return 0, false
		}
		n = w.left()
	}
	return n, true
}

func returnsFunc(sig *types.Signature) bool {
	for v := range sig.Results().Variables() {
		if _, ok := v.Type().Underlying().(*types.Signature); ok {
			return true
		}
	}
	return false
}

// value notes a lock, or a function that changes one, being handed to other code. A Cond leaves its lock as it finds it, and nobody holds a new lock.
func (w *walker) value(e ast.Expr, parent ast.Node) {
	call, isArg := parent.(*ast.CallExpr)
	switch parent := parent.(type) {
	case *ast.CallExpr:
		if ast.Unparen(parent.Fun) == e {
			return
		}
	case *ast.SelectorExpr:
		return
	case *ast.AssignStmt, *ast.ValueSpec:
		for target, value := range Assignments(parent) {
			if _, forCond := w.givesLock(target, value); target == e || forCond == e || value == e && w.names(target) {
				return
			}
		}
	case *ast.BinaryExpr, *ast.StarExpr:
		return
	}
	if f := w.FuncOf(e); f != nil {
		if !isArg {
			call = new(ast.CallExpr)
		}
		w.apply(f, call, e, nil)
		return
	}
	if op, ok := w.releaseOf(e); ok {
		w.lose(op.Targets[0].Place)
	}
	if fact, pl := w.helperOf(e); fact != nil {
		w.lose(pl)
	}
	if sel, ok := e.(*ast.SelectorExpr); ok {
		if s := w.info.Selections[sel]; s != nil && s.Kind() == types.MethodVal {
			if IsLock(s.Obj().(*types.Func).Signature().Recv().Type()) {
				w.lose(w.Receiver(sel))
			}
			return
		}
	}
	// What only stands for a lock is passed around for its other methods, unless that is by its address.
	address, _ := e.(*ast.UnaryExpr)
	standIn := address != nil && address.Op == token.AND && w.f.lockAt(w.PlaceOf(e), false) != nil && w.PlaceOf(e).ForeignLock() != nil
	if tv := w.info.Types[e]; standIn || tv.IsValue() && refers(tv.Type) && IsLock(tv.Type) && !w.allocates(e) {
		if isArg {
			if _, ok := w.OpOf(call); ok || w.SyncCall(call) == "NewCond" || w.follows(call, e) {
				return
			}
		}
		w.lose(w.PlaceOf(e))
	}
}

// follows reports whether all that call can do to its argument lock shows in the callee's effect, since that hands it to nobody.
func (w *walker) follows(call *ast.CallExpr, lock ast.Expr) bool {
	f, i := w.FuncOf(call.Fun), slices.Index(call.Args, lock)
	if f == nil || i < 0 || f.Sig.Variadic() {
		return false
	}
	w.walk(f)
	param := f.Sig.Params().At(i)
	l := cmp.Or(f.lockAt(Variable(param), false), f.lockAt(Variable(param), true))
	return l != nil && w.Stable(param) && len(f.exits) > 0 && !slices.ContainsFunc(f.exits, func(e exit) bool { return w.unsure(e.state, l) })
}

// names reports whether target is a variable that we follow to its value.
func (w *walker) names(target ast.Expr) bool {
	id, ok := target.(*ast.Ident)
	if !ok {
		return false
	}
	v, ok := w.info.Defs[id].(*types.Var)
	return ok && (w.resolve(v).root != v || w.FuncOf(id) != nil)
}

func (w *walker) assign(target, value ast.Expr) {
	if len(w.state) == 0 {
		return
	}
	var variable types.Object
	if id, ok := target.(*ast.Ident); ok {
		variable = w.info.ObjectOf(id)
	}
	pl, alias := w.PlaceOf(target), w.names(target) || w.returnsLocked(value)
	for l := range w.state {
		w.state = w.state.change(l, func(way *way) {
			switch {
			case way.try != nil && way.try == value:
				way.result = variable
			case way.result == variable:
				way.result = nil
			}
			// The name now stands for another lock.
			way.lost = way.lost || !alias && way.net != 0 && l.place.hasPrefix(pl)
		})
	}
}
