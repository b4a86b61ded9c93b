package summary

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file follows a loop over a function. Its body runs under the locks that the iterator holds while it yields.

// findYields returns those locks, as f's callers name them, if f is an iterator or returns one.
func (b *builder) findYields(f *flow.Func) []Hold {
	iterator := f
	if body := f.Decl.Body.List; f.Sig.Results().Len() == 1 && len(body) > 0 {
		ret, ok := body[len(body)-1].(*ast.ReturnStmt)
		if !ok || len(ret.Results) != 1 {
			return nil
		}
		if iterator = b.FuncOf(ret.Results[0]); iterator == nil || !iterator.Literal() {
			return nil
		}
	}
	if !flow.IsIterator(iterator.Sig) || !iterator.Locks() {
		return nil
	}
	var holds []Hold
	for c := range iterator.Cursor.Preorder((*ast.CallExpr)(nil)) {
		at, reached := b.At(c.Node())
		if !reached || at.Func != iterator || b.variable(c.Node().(*ast.CallExpr).Fun) != iterator.Sig.Params().At(0) {
			continue
		}
		for _, held := range b.Holds(at) {
			h := b.hold(held)
			h.On = b.Outside(h.On, f)
			if !h.Sometimes && h.On.SameRoot(h.On) && h.On.Var() == nil && !slices.ContainsFunc(holds, func(old Hold) bool { return old.Access == h.Access }) {
				holds = append(holds, h)
			}
		}
	}
	return holds
}

// yielded returns the locks that loop's iterator holds for its body.
func (b *builder) yielded(loop *ast.RangeStmt) []Hold {
	if _, ok := b.info.TypeOf(loop.X).Underlying().(*types.Signature); !ok {
		return nil
	}
	fun, args := ast.Unparen(loop.X), []operand(nil)
	if call, ok := fun.(*ast.CallExpr); ok {
		fun, args = call.Fun, b.arguments(call)
	}
	t, _ := b.static(fun, "")
	if t.function == nil {
		return nil
	}
	holds := slices.Clone(t.yields)
	for i, h := range holds {
		if h.On.Param != 0 {
			holds[i].On = h.On.From(b.ref(t.operand(h.On.Param, args)))
		}
		holds[i].Text, holds[i].taken = "the lock of "+types.ExprString(loop.X), loop.X.Pos()
	}
	return holds
}

// iterating returns the locks that the loops around s have from their iterators, the outermost first.
func (b *builder) iterating(s *site) (holds []Hold) {
	if s.deferred || !s.at.InIterator() {
		return nil
	}
	for c := s.cursor; c != s.at.Func.Cursor; c = c.Parent() {
		if c.ParentEdgeKind() == edge.RangeStmt_Body {
			holds = append(b.yielded(c.Parent().Node().(*ast.RangeStmt)), holds...)
		}
	}
	return holds
}

// readIteration reads s, if it is a loop over a function, as the taking of that function's locks.
func (b *builder) readIteration(s *site) {
	if loop, ok := s.cursor.Node().(*ast.RangeStmt); ok {
		for _, h := range b.yielded(loop) {
			s.own = append(s.own, Event{Access: h.Access, Trail: []Step{{Name: types.ExprString(loop.X), InBranch: s.inBranch, pos: loop.X.Pos()}}})
		}
	}
}
