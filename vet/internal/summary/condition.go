package summary

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A Condition says that an event happens only if a value is, or is not, a
// constant. It is how flush(false) is known not to lock.
type Condition struct {
	Of    flow.Ref
	Value string // "true", "nil", or another constant's exact form
	Equal bool
}

// maxConditions is how many a site can have before those on fields are left out.
const maxConditions = 4

func contradict(a, b []Condition) bool {
	return slices.ContainsFunc(a, func(x Condition) bool {
		return slices.ContainsFunc(b, func(y Condition) bool {
			return x.Of.Is(y.Of) && (x.Value == y.Value && x.Equal != y.Equal || x.Value != y.Value && x.Equal && y.Equal)
		})
	})
}

// decide returns whether c holds of arg, if arg's syntax shows that.
func (b *builder) decide(c Condition, arg operand) (holds, known bool) {
	if arg.omitted {
		return c.Equal, c.Value == "nil"
	}
	if value, equal, ok := b.constant(arg.expr); ok {
		return (value == c.Value && equal) == c.Equal, true
	}
	switch e := ast.Unparen(arg.expr).(type) {
	case *ast.FuncLit, *ast.CompositeLit:
		return !c.Equal, c.Value == "nil"
	case *ast.UnaryExpr:
		return !c.Equal, c.Value == "nil" && e.Op == token.AND
	case *ast.Ident:
		// A flag that says whether to lock, and that the caller changes, is taken to say the right thing.
		v, ok := b.info.Uses[e].(*types.Var)
		return false, ok && c.Value == "true" && aboutLocking.MatchString(e.Name) && !b.Stable(v)
	case *ast.SelectorExpr, *ast.CallExpr:
		// A caller that means nil writes it.
		return false, c.Value == "nil" && c.Equal
	}
	return false, false
}

// constant returns e's value, if it has one. The value false is "true" and not equal.
func (b *builder) constant(e ast.Expr) (value string, equal, ok bool) {
	switch tv := b.info.Types[e]; {
	case tv.IsNil():
		return "nil", true, true
	case tv.Value == nil:
		// A string variable that the package never assigns to serves as a constant, and stands for itself.
		id, _ := e.(*ast.Ident)
		v, ok := b.info.Uses[id].(*types.Var)
		if ok && v.Kind() == types.PackageVar && b.Owns(v) && b.Stable(v) && v.Type() == types.Typ[types.String] {
			return v.Pkg().Path() + "." + v.Name(), true, true
		}
		return "", false, false
	case tv.Value.Kind() == constant.Bool:
		return "true", constant.BoolVal(tv.Value), true
	default:
		return tv.Value.ExactString(), true, true
	}
}

// aboutLocking matches the name of a flag that says whether to lock.
var aboutLocking = regexp.MustCompile(`^r?(un)?lock|[a-z]R?Lock|Unlock|^held|Held`)

// conditions returns what the statements around s say must be so for s to run.
// It is doubtful if one of them seems to ask whether the caller has a lock, or which object this is.
func (b *builder) conditions(s *site) (when []Condition, doubtful bool) {
	var assume func(e ast.Expr, truth bool)
	add := func(e ast.Expr, value string, equal bool) {
		of := b.Ref(b.PlaceOf(e))
		if v := of.Var(); v != nil && (of.Path != "" && len(when) < maxConditions || of.Path == "" && v.Kind() == types.ParamVar) && b.Stable(v) {
			when = append(when, Condition{of, value, equal})
		} else if param := s.at.Func.Param(v); param != 0 && of.Path == "" && !b.AssignedBefore(v, e.Pos()) {
			when = append(when, Condition{flow.Ref{Param: param}, value, equal})
		} else if v != nil && of.Path == "" && value == "true" && aboutLocking.MatchString(v.Name()) && !b.isOneOfSeveral(e) {
			doubtful = true
		}
		if sel, ok := e.(*ast.SelectorExpr); ok && value == "true" && aboutLocking.MatchString(sel.Sel.Name) {
			doubtful = true
		}
	}
	assume = func(e ast.Expr, truth bool) {
		switch e := ast.Unparen(e).(type) {
		case *ast.UnaryExpr:
			if e.Op == token.NOT {
				assume(e.X, !truth)
			}
		case *ast.BinaryExpr:
			if e.Op == token.LAND && truth || e.Op == token.LOR && !truth {
				assume(e.X, truth)
				assume(e.Y, truth)
			} else if list, empty, ok := b.testsLength(e); ok && empty != truth {
				add(list, "nil", false)
			} else if value, equal, ok := b.constant(e.Y); ok && (e.Op == token.EQL || e.Op == token.NEQ) {
				add(e.X, value, equal == (truth == (e.Op == token.EQL)))
			} else if e.Op == token.NEQ && truth || e.Op == token.EQL && !truth {
				doubtful = doubtful || b.tellsApart(e, s)
			}
			doubtful = doubtful || b.asksContext(e.X)
		default:
			add(e, "true", truth)
			if value := b.Definition(e); value != nil {
				assume(value, truth)
			}
		}
	}
	for c := s.cursor; c != s.at.Func.Cursor; c = c.Parent() {
		kind, i := c.ParentEdge()
		var earlier []ast.Stmt
		switch parent := c.Parent().Node().(type) {
		case *ast.IfStmt:
			if kind == edge.IfStmt_Body || kind == edge.IfStmt_Else {
				assume(parent.Cond, kind == edge.IfStmt_Body)
			}
		case *ast.BinaryExpr:
			if kind == edge.BinaryExpr_Y && (parent.Op == token.LAND || parent.Op == token.LOR) {
				assume(parent.X, parent.Op == token.LAND)
			}
		case *ast.BlockStmt:
			earlier = parent.List[:i]
		case *ast.CaseClause:
			if kind != edge.CaseClause_Body {
				break
			}
			earlier = parent.Body[:i]
			if stmt, ok := c.Parent().Parent().Parent().Node().(*ast.SwitchStmt); ok && len(parent.List) == 1 {
				if stmt.Tag == nil {
					assume(parent.List[0], true)
				} else if value, equal, ok := b.constant(parent.List[0]); ok {
					add(stmt.Tag, value, equal)
				}
			}
		}
		for _, stmt := range earlier {
			if guard, ok := stmt.(*ast.IfStmt); ok && flow.Leaves(guard.Body.List) {
				assume(guard.Cond, false)
			}
		}
	}
	return when, doubtful
}

// testsLength returns the parameter whose length e compares with zero, and whether e says that it is empty.
func (b *builder) testsLength(e *ast.BinaryExpr) (list ast.Expr, empty, ok bool) {
	call, isCall := e.X.(*ast.CallExpr)
	if value, _, _ := b.constant(e.Y); !isCall || value != "0" || b.builtin(call) != "len" {
		return nil, false, false
	}
	v := b.variable(call.Args[0])
	return call.Args[0], e.Op == token.EQL, v != nil && v.Kind() == types.ParamVar && b.Stable(v) && (e.Op == token.EQL || e.Op == token.NEQ || e.Op == token.GTR)
}

// isOneOfSeveral reports whether e is a variable that a call gives along with other results, as a query of some other store of locks does.
func (b *builder) isOneOfSeveral(e ast.Expr) bool {
	_, several := b.info.TypeOf(b.Definition(e)).(*types.Tuple)
	return several
}

// dependsOnState reports whether s is in a branch that its function takes by the state of what it was given, which a caller may know.
// A test of a local variable is of something that the function has found out for itself, such as an error.
func (b *builder) dependsOnState(s *site) bool {
	for c := s.cursor; s.inBranch && c != s.at.Func.Cursor; c = c.Parent() {
		var tests []ast.Expr
		switch c.ParentEdgeKind() {
		case edge.IfStmt_Body, edge.IfStmt_Else:
			tests = []ast.Expr{c.Parent().Node().(*ast.IfStmt).Cond}
		case edge.CaseClause_Body:
			tests = c.Parent().Node().(*ast.CaseClause).List
			if stmt, ok := c.Parent().Parent().Parent().Node().(*ast.SwitchStmt); ok && stmt.Tag != nil {
				tests = []ast.Expr{stmt.Tag}
			}
		}
		if slices.ContainsFunc(tests, b.testsState) {
			return true
		}
	}
	return false
}

// testsState reports whether e has a field or a method in it, and no local variable.
// An atomic swap is there because the state can't be known beforehand.
func (b *builder) testsState(e ast.Expr) bool {
	selects := false
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if strings.Contains(n.Sel.Name, "Swap") {
				return false
			}
			selects = selects || b.info.Selections[n] != nil
		case *ast.Ident:
			if v, ok := b.info.Uses[n].(*types.Var); ok && v.Kind() == types.LocalVar {
				return false
			}
		}
	}
	return selects && !b.comesToPass(e)
}

// comesToPass reports whether e tests for what happens sooner or later, whoever calls: a
// failure, a count that passes a limit, or a callback that has been given.
func (b *builder) comesToPass(e ast.Expr) bool {
	test, ok := e.(*ast.BinaryExpr)
	if !ok {
		return false
	}
	_, called := test.X.(*ast.CallExpr)
	_, callback := b.info.TypeOf(test.X).Underlying().(*types.Signature)
	limit, count := b.info.Types[test.Y].Value, b.variable(test.X)
	given := count != nil && count.Kind() == types.ParamVar
	return test.Op == token.NEQ && (callback || called && flow.IsError(b.info.TypeOf(test.X))) ||
		(test.Op == token.GTR || test.Op == token.GEQ) && !given && (limit == nil || limit.ExactString() != "0")
}

// assignments returns the constants that the statements before s, in its own block, leave in fields.
func (b *builder) assignments(s *site) []Condition {
	var found []Condition
	stmt := s.cursor
	for stmt != s.at.Func.Cursor && stmt.ParentEdgeKind() != edge.BlockStmt_List && stmt.ParentEdgeKind() != edge.CaseClause_Body {
		stmt = stmt.Parent()
	}
	var later []flow.Ref
	for earlier, ok := stmt.PrevSibling(); ok && !s.deferred; earlier, ok = earlier.PrevSibling() {
		assign, ok := earlier.Node().(*ast.AssignStmt)
		if !ok || assign.Tok != token.ASSIGN {
			continue
		}
		for target, e := range flow.Assignments(assign) {
			of := b.Ref(b.PlaceOf(target))
			if value, equal, ok := b.constant(e); ok && of.Path != "" && !slices.ContainsFunc(later, of.Is) {
				found = append(found, Condition{of, value, equal})
			}
			later = append(later, of)
		}
	}
	return found
}

// tellsApart reports whether comparison is of two pointers, or of one field of two objects, and one side is in the
// object that s locks or calls. Code makes such a test to pass over the object that it already holds.
func (b *builder) tellsApart(comparison *ast.BinaryExpr, s *site) bool {
	_, pointers := b.info.TypeOf(comparison.X).Underlying().(*types.Pointer)
	x, y := b.variable(comparison.X), b.variable(comparison.Y)
	twins := x != nil && x == y && x.IsField()
	var object flow.Ref
	switch {
	case len(s.own) == 1 && s.own[0].Kind == Take && (pointers || twins):
		object, _ = s.own[0].On.Parent()
	case len(s.calls) == 1 && twins:
		if method, ok := s.calls[0].fun.expr.(*ast.SelectorExpr); ok {
			object = b.Ref(b.PlaceOf(method.X))
		}
	}
	return slices.ContainsFunc([]ast.Expr{comparison.X, comparison.Y}, func(e ast.Expr) bool {
		_, within := b.Ref(b.PlaceOf(e)).Within(object)
		return within
	})
}

// asksContext reports whether e looks up a context's value, which is how a caller far above says what it is in the middle of.
func (b *builder) asksContext(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && method.Sel.Name == "Value" && flow.IsContext(b.info.TypeOf(method.X))
}
