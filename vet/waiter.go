package vet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file reads what a loop around a Cond's Wait is waiting for, and which changes bring that nearer.

// A direction is a set of ways in which a value can change.
type direction int

const (
	up   direction = 1 << iota // it grows, or stops being zero, false or nil
	down                       // the opposite
)

func (d direction) reversed() direction { return d&up<<1 | d&down>>1 }

// A waiter is a Wait, with the loop or the branch around it.
type waiter struct {
	cond    *types.Var   // nil if it sleeps instead
	loop    *ast.ForStmt // nil if it tests only once
	at      flow.Point
	tests   []test
	own     ast.Expr // a parameter that its condition depends on, if any
	context ast.Expr // the context whose end its loop looks for, if any
	sequel  ast.Expr // a flag that it tests after the loop, though not in it
}

// looksAt reports whether v is in one of w's tests.
func (w *waiter) looksAt(v *types.Var) bool {
	return slices.ContainsFunc(w.tests, func(t test) bool { return t.variable == v })
}

// end returns where w's loop ends, or where its wait is if it has none.
func (w *waiter) end() token.Pos {
	if w.loop == nil {
		return w.at.Pos()
	}
	return w.loop.End()
}

// isOverAt reports whether c comes after w's loop, or sets a flag on the way out of it.
func (w *waiter) isOverAt(c change) bool {
	return c.at.Func == w.at.Func && w.loop != nil &&
		(w.loop.End() < c.at.Pos() || w.loop.Pos() < c.at.Pos() && c.value != nil && isBool(c.variable.Type()) && !c.at.Reaches(w.at))
}

// A test is a variable that a waiter looks at.
type test struct {
	expr     ast.Expr
	variable *types.Var
	frees    direction      // the changes that can let the waiter go on
	value    constant.Value // if not nil, an assignment frees it if it is of this constant
	unless   bool           // or, if this is set, if it is of another
	contents bool           // it asks a collection for its size
	whole    bool           // it compares the variable itself with nil
	leaves   bool           // it is the whole condition for leaving the loop
}

type waiterReader struct {
	*flow.Package
	info *types.Info
	w    *waiter
}

// readWaiter returns the waiter whose Wait or Sleep is at c, if that is in a loop or depends on a test.
func readWaiter(p *flow.Package, info *types.Info, c inspector.Cursor) (*waiter, bool) {
	at, reached := p.At(c.Node())
	if !reached || at.Func.InTest {
		return nil, false
	}
	r := waiterReader{p, info, &waiter{at: at}}
	for ; c != at.Func.Cursor; c = c.Parent() {
		switch parent := c.Parent().Node().(type) {
		case *ast.IfStmt:
			if kind := c.ParentEdgeKind(); kind == edge.IfStmt_Body || kind == edge.IfStmt_Else && !r.waitsIn(parent.Body) {
				r.read(parent.Cond, kind == edge.IfStmt_Else, 0)
			}
		case *ast.ForStmt:
			r.w.loop, r.w.context = parent, asksContext(info, parent)
			if parent.Cond != nil {
				r.read(parent.Cond, false, 0)
			}
			r.readExits(parent.Body.List, parent.Cond != nil, 0)
			r.readSequel(c.Parent())
			return r.w, true
		}
	}
	return r.w, r.w.tests != nil
}

// waitsIn reports whether block waits too, so that going there is no way on.
func (r waiterReader) waitsIn(block *ast.BlockStmt) bool {
	for n := range ast.Preorder(block) {
		if call, ok := n.(*ast.CallExpr); ok && r.SyncCall(call) == "Cond.Wait" {
			return true
		}
	}
	return false
}

// asksContext returns the first context whose Done or Err n calls, outside function literals, or nil.
func asksContext(info *types.Info, n ast.Node) (found ast.Expr) {
	ast.Inspect(n, func(n ast.Node) bool {
		if sel, ok := n.(*ast.SelectorExpr); ok && found == nil && (sel.Sel.Name == "Done" || sel.Sel.Name == "Err") && flow.IsContext(info.TypeOf(sel.X)) {
			found = sel.X
		}
		_, literal := n.(*ast.FuncLit)
		return !literal
	})
	return found
}

// readSequel reads a test of a flag that comes straight after loop. A waiter wants to be woken for that too.
func (r waiterReader) readSequel(loop inspector.Cursor) {
	next, ok := loop.NextSibling()
	if !ok {
		return
	}
	if stmt, ok := next.Node().(*ast.IfStmt); ok && sharedVariable(r.info, stmt.Cond) != nil {
		v := sharedVariable(r.info, stmt.Cond)
		if !r.w.looksAt(v) {
			r.w.sequel = stmt.Cond
			r.read(stmt.Cond, true, 0)
		}
	}
}

// readExits reads the statements that leave a loop. In one that has a condition of its
// own, a test of an error only passes on the failure of the work that it waits for.
func (r waiterReader) readExits(body []ast.Stmt, hasCondition bool, depth int) {
	for _, stmt := range body {
		switch stmt := stmt.(type) {
		case *ast.IfStmt:
			if exits(stmt.Body.List) && !(hasCondition && r.testsError(stmt.Cond)) {
				before := len(r.w.tests)
				r.read(stmt.Cond, true, depth)
				if len(r.w.tests) == before+1 {
					r.w.tests[before].leaves = true
				}
			}
		case *ast.SelectStmt:
			for _, clause := range stmt.Body.List {
				comm, _ := clause.(*ast.CommClause).Comm.(*ast.ExprStmt)
				if comm != nil && exits(clause.(*ast.CommClause).Body) {
					if receive, ok := comm.X.(*ast.UnaryExpr); ok {
						r.add(receive.X, test{frees: up}, depth)
					}
				} else {
					r.readExits(clause.(*ast.CommClause).Body, hasCondition, depth)
				}
			}
		}
	}
}

func (r waiterReader) testsError(cond ast.Expr) bool {
	comparison, ok := cond.(*ast.BinaryExpr)
	return ok && flow.IsError(r.info.TypeOf(comparison.X))
}

func exits(list []ast.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	branch, ok := list[len(list)-1].(*ast.BranchStmt)
	_, returns := list[len(list)-1].(*ast.ReturnStmt)
	return returns || ok && branch.Tok != token.CONTINUE
}

// maxPredicates is how many helper functions a condition is followed through.
const maxPredicates = 2

// read notes what would give cond the value want, which lets the waiter go on.
func (r waiterReader) read(cond ast.Expr, want bool, depth int) {
	toward := up
	if !want {
		toward = down
	}
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		r.read(e.X, !want, depth)
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND, token.LOR:
			r.read(e.X, want, depth)
			r.read(e.Y, want, depth)
		case token.GTR, token.GEQ:
			r.add(e.X, test{frees: toward}, depth)
			r.add(e.Y, test{frees: toward.reversed()}, depth)
		case token.LSS, token.LEQ:
			r.add(e.X, test{frees: toward.reversed()}, depth)
			r.add(e.Y, test{frees: toward}, depth)
		case token.EQL, token.NEQ:
			r.readEquality(e, want == (e.Op == token.EQL), depth)
		}
	default:
		r.add(e, test{frees: toward}, depth)
	}
}

// readEquality notes what would make the two sides of e equal, or else unequal.
func (r waiterReader) readEquality(e *ast.BinaryExpr, equal bool, depth int) {
	switch other := r.info.Types[e.Y]; {
	case isZero(other) && equal:
		r.add(e.X, test{frees: down, whole: other.IsNil() && variableOf(r.info, e.X) != nil}, depth)
	case isZero(other):
		r.add(e.X, test{frees: up}, depth)
	case other.Value != nil:
		r.add(e.X, test{value: other.Value, unless: !equal}, depth)
	default:
		r.add(e.X, test{}, depth)
		r.add(e.Y, test{}, depth)
	}
}

func isZero(tv types.TypeAndValue) bool {
	return tv.IsNil() || tv.Value != nil && slices.Contains([]string{"0", "false", `""`}, tv.Value.ExactString())
}

// add notes t for each variable that the value of e moves with.
func (r waiterReader) add(e ast.Expr, t test, depth int) {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		if e.Op == token.ADD || e.Op == token.SUB {
			r.add(e.X, t, depth)
			if e.Op == token.SUB {
				t.frees = t.frees.reversed()
			}
			r.add(e.Y, t, depth)
		}
	case *ast.IndexExpr:
		r.add(e.X, t, depth)
		r.add(e.Index, test{}, depth)
	case *ast.CallExpr:
		r.addCall(e, t, depth)
	case *ast.Ident, *ast.SelectorExpr:
		t.expr, t.variable = e, sharedVariable(r.info, e)
		id, _ := e.(*ast.Ident)
		v, _ := r.info.Uses[id].(*types.Var)
		if t.variable == nil && depth == 0 && r.captured(v) {
			t.variable = v
		}
		if t.variable != nil {
			r.w.tests = append(r.w.tests, t)
		} else if depth == 0 && r.w.at.Func.Param(v) > 1 && !isBool(v.Type()) {
			r.w.own = e
		} else if value := r.Definition(e); value != nil && depth == 0 && (r.w.loop == nil || r.w.loop.Pos() < value.Pos()) {
			r.add(value, t, maxPredicates) // It is the ok of a look-up.
			if index, ok := value.(*ast.IndexExpr); ok {
				r.add(index.Index, test{}, 0)
			}
		}
	}
}

// captured reports whether v, which may be nil, is a local variable that the waiter shares with a function literal.
func (r waiterReader) captured(v *types.Var) bool {
	f := r.w.at.Func
	if v == nil || v.Kind() != types.LocalVar || !f.Declares(v) {
		return v != nil && v.Kind() == types.LocalVar
	}
	for literal := range f.Cursor.Preorder((*ast.FuncLit)(nil)) {
		for id := range literal.Preorder((*ast.Ident)(nil)) {
			if literal != f.Cursor && r.info.Uses[id.Node().(*ast.Ident)] == v {
				return true
			}
		}
	}
	return false
}

func isBool(t types.Type) bool { return types.Identical(t.Underlying(), types.Typ[types.Bool]) }

var sizeName = regexp.MustCompile(`^(?i:len|length|size|count|(is)?empty)$`)

// declaresHere reports whether e is a field or a variable of the waiter's package. Another's may have uses that have nothing to do with it.
func (r waiterReader) declaresHere(e ast.Expr) bool {
	v := sharedVariable(r.info, e)
	return v != nil && r.Owns(v)
}

func (r waiterReader) addCall(call *ast.CallExpr, t test, depth int) {
	if tv := r.info.Types[call.Fun]; (tv.IsType() || tv.IsBuiltin()) && len(call.Args) == 1 {
		r.add(call.Args[0], t, depth)
		return
	}
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && flow.IsContext(r.info.TypeOf(method.X)) {
		return
	}
	if operand, _, _ := atomicCall(r.info, call); operand != nil {
		r.add(operand, t, depth)
		return
	}
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && sizeName.MatchString(method.Sel.Name) && r.declaresHere(method.X) {
		if isBool(r.info.TypeOf(call)) {
			t.frees = t.frees.reversed()
		}
		t.contents = true
		r.add(method.X, t, depth)
		return
	}
	f := r.FuncOf(call.Fun)
	if f == nil || f.Literal() || len(f.Decl.Body.List) == 0 || depth == maxPredicates {
		return
	}
	if _, polls := f.Decl.Body.List[0].(*ast.SelectStmt); polls && t.frees == up {
		r.readExits(f.Decl.Body.List[:1], false, depth+1)
		return
	}
	ret, ok := f.Decl.Body.List[len(f.Decl.Body.List)-1].(*ast.ReturnStmt)
	switch {
	case !ok || len(ret.Results) != 1:
	case isBool(r.info.TypeOf(ret.Results[0])) && t.frees != 0:
		r.read(ret.Results[0], t.frees == up, depth+1)
	default:
		r.add(ret.Results[0], t, depth+1)
	}
}

// sharedVariable returns the field or the package-level variable that e is, or nil.
func sharedVariable(info *types.Info, e ast.Expr) *types.Var {
	if v := variableOf(info, e); v != nil && (v.IsField() || v.Kind() == types.PackageVar) {
		return v
	}
	return nil
}

// variableOf returns the field or the variable that e is, or nil.
func variableOf(info *types.Info, e ast.Expr) *types.Var {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		e = sel.Sel
	}
	id, _ := e.(*ast.Ident)
	if v, ok := info.Uses[id].(*types.Var); ok {
		return v.Origin()
	}
	return nil
}

var atomicName = regexp.MustCompile(`\.[Aa]tomic(Bool|U?[Ii]nt)\w*$`)

// atomicCall returns what call works on, its name and its other arguments, if it is of package atomic or of a type that is named like one of those.
func atomicCall(info *types.Info, call *ast.CallExpr) (operand ast.Expr, name string, args []ast.Expr) {
	fn := typeutil.StaticCallee(info, call)
	if fn == nil || fn.Pkg() == nil || fn.Pkg().Name() != "atomic" && (fn.Signature().Recv() == nil || !atomicName.MatchString(fn.Signature().Recv().Type().String())) {
		return nil, "", nil
	}
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && fn.Signature().Recv() != nil {
		return sel.X, fn.Name(), call.Args
	}
	if len(call.Args) > 0 {
		if address, ok := call.Args[0].(*ast.UnaryExpr); ok {
			return address.X, fn.Name(), call.Args[1:]
		}
	}
	return nil, "", nil
}
