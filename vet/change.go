package vet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A change is a write to a variable that a waiter looks at.
type change struct {
	expr     ast.Expr
	variable *types.Var
	at       flow.Point
	moves    direction      // zero if that isn't known
	value    constant.Value // what is assigned, if that is a constant
	contents bool           // it is a call of a collection's method
	element  bool           // it deletes from a map
}

// frees reports whether c certainly moves its variable the way that t waits for.
func (c change) frees(t test) bool {
	if c.contents != t.contents || t.whole && c.element {
		return false
	}
	if t.value != nil {
		return c.value != nil && (c.value.ExactString() == t.value.ExactString()) != t.unless
	}
	return c.moves&t.frees != 0
}

// mayFree is frees, but also for a change or a test that has no known direction.
func (c change) mayFree(t test) bool {
	return c.frees(t) || c.contents == t.contents && (t.value != nil && c.value == nil || t.value == nil && (c.moves == 0 || t.frees == 0))
}

// changes yields the changes, outside tests, to what waiters look at.
func changes(pass *analysis.Pass, p *flow.Package, waiters []*waiter) iter.Seq[change] {
	return func(yield func(change) bool) {
		for cursor := range p.Root.Preorder((*ast.AssignStmt)(nil), (*ast.IncDecStmt)(nil), (*ast.CallExpr)(nil)) {
			if p.InTest(cursor.Node().Pos()) {
				continue
			}
			for _, c := range readChanges(pass.TypesInfo, cursor.Node()) {
				var reached bool
				c.at, reached = p.At(c.expr)
				c.variable = variableOf(pass.TypesInfo, c.expr)
				if reached && slices.ContainsFunc(waiters, func(w *waiter) bool { return w.looksAt(c.variable) }) && !yield(c) {
					return
				}
			}
		}
	}
}

func readChanges(info *types.Info, n ast.Node) []change {
	switch n := n.(type) {
	case *ast.IncDecStmt:
		return []change{{expr: container(n.X), moves: map[token.Token]direction{token.INC: up, token.DEC: down}[n.Tok]}}
	case *ast.CallExpr:
		return readChangingCall(info, n)
	}
	var found []change
	for target, value := range flow.Assignments(n) {
		c := change{expr: container(target)}
		switch n.(*ast.AssignStmt).Tok {
		case token.ADD_ASSIGN:
			c.moves = up
		case token.SUB_ASSIGN:
			c.moves = down
		case token.ASSIGN:
			c.moves, c.value = assigned(info, value), info.Types[value].Value
			if from := variableOf(info, value); from != nil && from == variableOf(info, target) || strings.HasPrefix(types.ExprString(value), types.ExprString(target)+".") {
				c.moves = 0 // A cursor moves on from a value that was not nil, to one that may be.
			}
			if c.expr != target && c.moves == 0 {
				c.moves = up // An element is added.
			}
		}
		found = append(found, c)
	}
	return found
}

// container returns the map or the slice that e is an element of, or else e.
func container(e ast.Expr) ast.Expr {
	if index, ok := e.(*ast.IndexExpr); ok {
		return index.X
	}
	return e
}

// assigned returns the way that assigning value moves a variable.
func assigned(info *types.Info, value ast.Expr) direction {
	tv := info.Types[value]
	if isZero(tv) {
		return down
	}
	switch e := value.(type) {
	case *ast.Ident:
		if v, ok := info.Uses[e].(*types.Var); ok && v.Kind() == types.ParamVar && isBool(v.Type()) {
			return up | down // A setter is there to be given both values.
		}
	case *ast.SliceExpr:
		return down
	case *ast.CallExpr:
		if id, ok := e.Fun.(*ast.Ident); ok && id.Name == "append" && len(e.Args) > 0 {
			if _, removes := e.Args[0].(*ast.SliceExpr); removes {
				return down
			}
			return up
		}
		if moves := movedBy(e); moves != 0 && (isList(tv.Type) || flow.IsMap(tv.Type)) {
			return moves
		}
	}
	if tv.Value != nil || tv.Type != nil && (isPointer(tv.Type) || types.IsInterface(tv.Type)) {
		return up
	}
	return 0
}

var (
	adderName   = regexp.MustCompile(`^(?i:push|add|append|enqueue|put|insert|write)`)
	removerName = regexp.MustCompile(`^(?i:pop|shift|remove|delete|dequeue|clear)`)
)

// movedBy returns the way that call changes the size of a collection, if its name says so.
func movedBy(call *ast.CallExpr) direction {
	name := types.ExprString(call.Fun)
	switch name = name[strings.LastIndexByte(name, '.')+1:]; {
	case adderName.MatchString(name):
		return up
	case removerName.MatchString(name):
		return down
	}
	return 0
}

func readChangingCall(info *types.Info, call *ast.CallExpr) []change {
	if id, ok := call.Fun.(*ast.Ident); ok && info.Types[id].IsBuiltin() {
		switch id.Name {
		case "delete", "clear":
			return []change{{expr: call.Args[0], moves: down, element: true}}
		case "close":
			return []change{{expr: call.Args[0], moves: up}}
		}
	}
	operand, name, args := atomicCall(info, call)
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && operand == nil && info.Selections[method] != nil && movedBy(call) != 0 {
		return []change{{expr: method.X, moves: movedBy(call), contents: true}}
	}
	if operand == nil || len(args) == 0 {
		return nil
	}
	c, last := change{expr: operand}, args[len(args)-1]
	switch n := info.Types[last].Value; {
	case !strings.HasPrefix(name, "Add"):
		c.moves, c.value = assigned(info, last), n
	case n != nil && constant.Sign(n) < 0, strings.HasPrefix(types.ExprString(last), "-"):
		c.moves = down
	case n != nil && n.ExactString() == "1":
		c.moves = up // A large number may be an unsigned one's way down.
	}
	return []change{c}
}
