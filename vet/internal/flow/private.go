package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// This file decides whether an object is still private to the function that
// made it. It goes by the order of the source, not by the control flow.

// A stage is a step in the life of a function's objects.
type stage struct {
	change change
	cursor inspector.Cursor
	end    token.Pos
	object Place // what is made, stored or published
}

type change int

const (
	made      change = iota
	given            // a goroutine gets each variable that the statement mentions
	joined           // the function waits, presumably for those goroutines
	stored           // it is put where others can find it, once they can have the lock
	unlocked         // now they can
	published        // it is stored and unlocked in one call
)

// Private reports whether obj is a copy, or is under construction, when at is reached.
func (p *Package) Private(obj Place, at Point) bool {
	f := at.Func
	if call, ok := at.node.(*ast.CallExpr); ok && obj.root == nil {
		// The callee finds obj by itself, presumably in what it is given.
		operands := slices.Clone(call.Args)
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok {
			operands = append(operands, sel.X)
		}
		return slices.ContainsFunc(operands, func(e ast.Expr) bool {
			pl := p.PlaceOf(e)
			return p.constructs(e) || pl.root != nil && pl.Indirect() && p.Private(pl, at)
		})
	}
	own := f.Declares(obj.root) && obj.inRoot() && !obj.Indirect()
	var away, findable, public bool
	for _, s := range f.stages() {
		switch {
		case s.end > at.node.Pos():
		case s.change == made:
			if obj.hasPrefix(s.object) && !p.leadsOut(obj.steps[len(s.object.steps):]) && (precedes(s.cursor, at.node) || p.madeAnyway(s)) {
				own, away, findable, public = true, false, false, false
			}
		case !own:
		case s.change == joined:
			away = false
		case !precedes(s.cursor, at.node):
		case s.change == given:
			away = away || p.mentions(s.cursor, obj.root)
		case s.change == unlocked:
			public = public || findable
		case obj.hasPrefix(s.object):
			findable, public = true, public || s.change == published
		}
	}
	return own && !away && !public
}

// madeAnyway reports whether the object that s makes in a branch is new after that branch too. One that goes into a collection
// is made only if none was found there, and so is as shared as one that was. Nothing comes after a branch that jumps away.
func (p *Package) madeAnyway(s stage) bool {
	if len(s.object.steps) == 0 {
		return p.AlwaysNew(s.object.root)
	}
	return !s.object.varies() && !Leaves([]ast.Stmt{lastStatement(enclosingBlock(s.cursor))})
}

// leadsOut reports whether steps go from a new object back to its maker, which is older.
func (p *Package) leadsOut(steps []step) bool {
	return slices.ContainsFunc(steps, func(s step) bool { return s.field != nil && p.links[s.field] == Up })
}

// UnderConstruction reports whether v has a new object that no other goroutine can have at at.
func (p *Package) UnderConstruction(v *types.Var, at Point) bool {
	return at.Func.Declares(v) && slices.ContainsFunc(p.bindings[v], func(b binding) bool {
		return b.value != nil && !b.ranged && p.constructs(b.value)
	}) && p.Private(Variable(v), at)
}

var joinName = regexp.MustCompile(`(?i)wait|join|stop|close|shutdown`)

// findStages returns f's stages in the order of the source.
func (p *Package) findStages(f *Func) []stage {
	var stages []stage
	for c := range f.Cursor.Preorder((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil), (*ast.GoStmt)(nil), (*ast.SendStmt)(nil),
		(*ast.CallExpr)(nil), (*ast.UnaryExpr)(nil), (*ast.RangeStmt)(nil)) {
		end := c.Node().End()
		add := func(change change, object Place) { stages = append(stages, stage{change, c, end, object}) }
		switch n := c.Node().(type) {
		case *ast.GoStmt, *ast.SendStmt:
			add(given, Place{})
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				add(joined, Place{})
			}
		case *ast.RangeStmt:
			if IsChannel(p.info.TypeOf(n.X)) {
				end = n.X.End()
				add(joined, Place{})
			}
		case *ast.CallExpr:
			fn := typeutil.Callee(p.info, n)
			switch {
			case fn == nil || c.ParentEdgeKind() == edge.DeferStmt_Call:
			case p.StartsGoroutine(n):
				add(given, Place{})
			case verbs[fn.Name()] == Unlock:
				add(unlocked, Place{})
			case joinName.MatchString(fn.Name()):
				add(joined, Place{})
			default:
				for _, object := range p.publishes(n) {
					add(published, object)
				}
			}
		default:
			for target, value := range Assignments(n) {
				if value != nil && p.constructs(value) {
					add(made, p.PlaceOf(target))
				}
				for _, object := range p.stores(f, target, value) {
					add(stored, object)
				}
			}
		}
	}
	slices.SortStableFunc(stages, func(a, b stage) int { return int(a.end - b.end) })
	return stages
}

// stores returns the variables whose objects an assignment in f puts into something that is older than f's call.
func (p *Package) stores(f *Func, target, value ast.Expr) []Place {
	if _, ok := target.(*ast.Ident); ok || value == nil {
		return nil
	}
	values := []ast.Expr{value}
	if call, ok := value.(*ast.CallExpr); ok && p.info.Types[call.Fun].IsBuiltin() {
		values = call.Args // It may be append.
	}
	objects := p.variables(values)
	if len(objects) == 0 {
		return nil
	}
	if into := p.PlaceOf(target).root; into == nil || f.Declares(into) && f.Param(into) == 0 {
		return nil
	}
	return objects
}

// variables returns the Places of those of values that are variables with a pointer.
func (p *Package) variables(values []ast.Expr) []Place {
	var places []Place
	for _, e := range values {
		id, _ := e.(*ast.Ident)
		if v, ok := p.info.Uses[id].(*types.Var); ok && refers(v.Type()) {
			places = append(places, Variable(v))
		}
	}
	return places
}

// publishes returns the arguments that call stores under a lock of its own.
func (p *Package) publishes(call *ast.CallExpr) []Place {
	if name := p.SyncCall(call); name == "Map.Store" || name == "Map.LoadOrStore" {
		return p.variables(call.Args)
	}
	f := p.FuncOf(call.Fun)
	if f == nil {
		return nil
	}
	var args []ast.Expr
	for _, param := range f.registers {
		if param-2 < len(call.Args) {
			args = append(args, call.Args[param-2])
		}
	}
	return p.variables(args)
}

// findRegisters notes the parameters that f stores, if it takes and releases a lock.
func (p *Package) findRegisters(f *Func) {
	if !slices.ContainsFunc(f.locks, f.returnsWithout) {
		return
	}
	for c := range f.Cursor.Preorder((*ast.AssignStmt)(nil)) {
		for target, value := range Assignments(c.Node()) {
			for _, object := range p.stores(f, target, value) {
				if param := f.Param(object.root); param > 1 {
					f.registers = append(f.registers, param)
				}
			}
		}
	}
}

var constructorName = regexp.MustCompile(`^(?i:must)?(?i:new|make|create|build|alloc|clone|copy)([A-Z0-9_]|$)`)

// constructs reports whether e is a value that nobody else has yet.
func (p *Package) constructs(e ast.Expr) bool {
	if assert, ok := ast.Unparen(e).(*ast.TypeAssertExpr); ok {
		e = assert.X
	}
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if p.allocates(e) || !ok {
		return p.allocates(e)
	}
	f := p.FuncOf(call.Fun)
	if f != nil && p.builds(f) {
		return true
	}
	if f != nil {
		// It may fill in its argument, and return that.
		pl := p.returned(f)
		if i := f.Param(pl.root) - 2; i >= 0 && i < len(call.Args) && len(pl.steps) == 0 {
			return p.constructs(call.Args[i])
		}
	}
	fn, ok := typeutil.Callee(p.info, call).(*types.Func)
	return ok && (constructorName.MatchString(fn.Name()) || fn.Name() == "Get" && p.SyncCall(call) == "Pool.Get")
}

// builds reports whether f's first result is always nil or new. It is asked about
// every Func before the Package is used.
func (p *Package) builds(f *Func) bool {
	if f.builds == nil {
		f.builds = new(false)
		*f.builds = f.Sig.Results().Len() > 0 && len(f.exits) > 0 && !slices.ContainsFunc(f.exits, func(x exit) bool { return !p.returnsNew(f, x.stmt) })
	}
	return *f.builds
}

// returnsNew reports whether the first result of ret is nil or newly constructed.
func (p *Package) returnsNew(f *Func, ret *ast.ReturnStmt) bool {
	v := f.Sig.Results().At(0)
	if len(ret.Results) > 0 {
		if p.info.Types[ret.Results[0]].IsNil() || p.constructs(ret.Results[0]) {
			return true
		}
		pl := p.PlaceOf(ret.Results[0])
		if len(pl.steps) > 0 {
			return false
		}
		v = pl.root
	}
	return f.Declares(v) && (p.AlwaysNew(v) || v.Kind() == types.LocalVar && !refers(v.Type()) && refers(f.Sig.Results().At(0).Type()))
}

// AlwaysNew reports whether each value that v is given is newly constructed.
func (p *Package) AlwaysNew(v *types.Var) bool {
	return len(p.bindings[v]) > 0 && !slices.ContainsFunc(p.bindings[v], func(b binding) bool {
		return b.value != nil && (b.ranged || !p.constructs(b.value))
	})
}

func (p *Package) mentions(c inspector.Cursor, v *types.Var) bool {
	for id := range c.Preorder((*ast.Ident)(nil)) {
		if p.info.Uses[id.Node().(*ast.Ident)] == v {
			return true
		}
	}
	return false
}

// precedes reports whether c is not in a branch or a function that later is outside of.
func precedes(c inspector.Cursor, later ast.Node) bool {
	for block := range c.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		if kind := block.ParentEdgeKind(); kind != edge.ForStmt_Body && kind != edge.RangeStmt_Body {
			return within(block.Node(), later)
		}
	}
	return false
}
