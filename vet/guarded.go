package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// Guarded reports a use of a field without the lock that its comment names.
var Guarded = &analysis.Analyzer{
	Name: "guarded",
	Doc: `report a use of a field without the lock that its comment names

The comment is "guarded by mu" or "+checklocks:mu". A write needs the write
hold. A value under construction needs no lock, a helper has what all of its
callers hold, and a new goroutine holds nothing.`,
	Requires: []*analysis.Analyzer{annotations, flow.Analyzer},
	Run:      runGuarded,
}

func runGuarded(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	guards := pass.ResultOf[annotations].(*guards)
	for _, pos := range slices.Sorted(maps.Keys(guards.unknown)) {
		report(pass, pos, "+checklocks:%s names no field or variable; name the lock that guards this field", guards.unknown[pos])
	}
	reported := map[string]bool{} // one finding for a field on a line
	for c := range p.Root.Preorder((*ast.SelectorExpr)(nil)) {
		e := c.Node().(*ast.SelectorExpr)
		sel := pass.TypesInfo.Selections[e]
		at, reached := p.At(e)
		if sel == nil || sel.Kind() != types.FieldVal || !reached {
			continue
		}
		for _, g := range guards.guarding(sel) {
			use := useOf(pass.TypesInfo, c)
			if use == noUse {
				break
			}
			obj := p.Receiver(e)
			gap := p.Missing(at, flow.Need{Lock: g.lock(obj), Write: use == write, For: &obj})
			if key := where(pass, e.Pos()) + types.ExprString(e); gap != nil && !reported[key] {
				reported[key] = true
				report(pass, e.Pos(), "%s is %s %s", types.ExprString(e), use, explain(pass, gap, g.describe(e)))
			}
		}
	}
	return nil, nil
}

// lock returns g's lock for a field of obj.
func (g guard) lock(obj flow.Place) flow.Place {
	switch {
	case g.global != nil:
		obj = flow.Variable(g.global)
	case g.anyOne:
		obj = flow.Place{}
	}
	return obj.Select(g.fields...)
}

// describe names g's lock for a report about e.
func (g guard) describe(e *ast.SelectorExpr) string {
	if g.global != nil || g.anyOne {
		return g.name
	}
	return strings.TrimSuffix(types.ExprString(e.X)+"."+g.path(), ".")
}

func explain(pass *analysis.Pass, gap *flow.Gap, lock string) string {
	lack, fix := "without "+lock+", which guards it", "lock it first"
	if gap.ReadOnly {
		lack, fix = "with only a read hold on "+lock, "use Lock in place of RLock"
	}
	switch {
	case gap.Call.IsValid() && gap.Goroutine:
		return fmt.Sprintf("%s, in the goroutine started at %s; lock it in that goroutine", lack, where(pass, gap.Call))
	case gap.Call.IsValid():
		return fmt.Sprintf("%s, by way of the call at %s; %s there", lack, where(pass, gap.Call), fix)
	case gap.Goroutine && !gap.ReadOnly:
		return lack + "; a new goroutine holds no locks, so lock it in the goroutine"
	}
	return lack + "; " + fix
}

type use string

const (
	noUse use = ""
	read  use = "read"
	write use = "written"
	calls use = "used" // by a method, which may or may not write
)

// useOf returns what is done with the field selected at c.
func useOf(info *types.Info, c inspector.Cursor) use {
	for outer := range c.Enclosing((*ast.CallExpr)(nil)) {
		if info.Types[outer.Node().(ast.Expr)].Value != nil {
			return noUse // unsafe.Sizeof, or the length of an array
		}
	}
	inField := true // c is still in the field's own memory
	for ; ; c = c.Parent() {
		t := info.TypeOf(c.Node().(ast.Expr)).Underlying()
		switch parent := c.Parent().Node(); c.ParentEdgeKind() {
		case edge.ParenExpr_X:
		case edge.SelectorExpr_X:
			if sel := info.Selections[parent.(*ast.SelectorExpr)]; sel.Kind() != types.FieldVal {
				if isPointer(t) && signals(sel.Type().(*types.Signature)) {
					return noUse
				}
				return calls
			}
			if isPointer(t) {
				return read
			}
		case edge.IndexExpr_X:
			_, isArray := t.(*types.Array)
			inField = inField && isArray
		case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
			return write
		case edge.UnaryExpr_X:
			if parent.(*ast.UnaryExpr).Op == token.AND && inField {
				return noUse
			}
			return read
		case edge.CallExpr_Args:
			call := parent.(*ast.CallExpr)
			if b, ok := typeutil.Callee(info, call).(*types.Builtin); ok && call.Args[0] == c.Node() &&
				slices.Contains([]string{"delete", "clear", "copy"}, b.Name()) {
				return write
			}
			return read
		default:
			return read
		}
	}
}

// signals reports whether a method is like a context's Done, which is there to be waited on with no lock.
func signals(sig *types.Signature) bool {
	if sig.Results().Len() != 1 {
		return false
	}
	c, ok := sig.Results().At(0).Type().Underlying().(*types.Chan)
	return ok && c.Dir() == types.RecvOnly
}
