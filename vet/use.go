package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A fieldUse is a read or a write of a field.
type fieldUse struct {
	expr  *ast.SelectorExpr
	field *types.Var
	use   use
	at    flow.Point
	whole bool // it is an operand of an assignment, so its elements are not touched
}

// fieldUses yields the uses of the fields that have guards.
func fieldUses(pass *analysis.Pass, p *flow.Package, guards *guards) iter.Seq[fieldUse] {
	return func(yield func(fieldUse) bool) {
		for c := range p.Root.Preorder((*ast.SelectorExpr)(nil)) {
			e := c.Node().(*ast.SelectorExpr)
			sel := pass.TypesInfo.Selections[e]
			if sel == nil || sel.Kind() != types.FieldVal || guards.guarding(sel) == nil {
				continue
			}
			at, reached := p.At(e)
			if !reached {
				continue
			}
			_, whole := c.Parent().Node().(*ast.AssignStmt)
			if use := useOf(pass.TypesInfo, c); use != noUse && !yield(fieldUse{e, sel.Obj().(*types.Var).Origin(), use, at, whole}) {
				return
			}
		}
	}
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
				if mutates(sel) {
					return write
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
			if call.Args[0] == c.Node() && rearranges(typeutil.Callee(info, call)) {
				return write
			}
			return read
		default:
			return read
		}
	}
}

var (
	unsharedTypes = regexp.MustCompile(`^\*?(container/list\.List|bytes\.Buffer|strings\.Builder|bufio\.(Reader|Writer)|math/rand(/v2)?\.Rand)$`)
	inquiries     = regexp.MustCompile(`^(Len|Cap|Size|Front|Back|Bytes|String|Available|Buffered)$`)
	rearrangers   = regexp.MustCompile(`^(sort\.(Slice|SliceStable|Strings|Ints|Float64s)|slices\.(Sort|SortFunc|SortStableFunc|Reverse))$`)
)

// mutates reports whether method changes a value of a standard type that has no lock of its own.
func mutates(method *types.Selection) bool {
	pkg := method.Obj().Pkg()
	return pkg != nil && !strings.Contains(pkg.Path(), ".") && unsharedTypes.MatchString(method.Recv().String()) && !inquiries.MatchString(method.Obj().Name())
}

// rearranges reports whether fn, which may be nil, writes the elements of its first argument.
func rearranges(fn types.Object) bool {
	return fn != nil && fn.Pkg() != nil && rearrangers.MatchString(fn.Pkg().Path()+"."+fn.Name())
}

// signals reports whether a method is like a context's Done, which is there to be waited on with no lock.
func signals(sig *types.Signature) bool {
	if sig.Results().Len() != 1 {
		return false
	}
	c, ok := sig.Results().At(0).Type().Underlying().(*types.Chan)
	return ok && c.Dir() == types.RecvOnly
}
