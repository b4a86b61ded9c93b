package summary

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file follows a loop over a function. Its body runs under the locks that the iterator holds while it yields.

// findYields returns the locks that are held at every yield, as f's callers name them, if f is an iterator or only returns one.
func (b *builder) findYields(f *flow.Func) []Hold {
	iterator := f
	if result := f.SoleResult(); result != nil {
		if iterator = b.FuncOf(result); iterator == nil || !iterator.Literal() {
			return nil
		}
	}
	if !flow.IsIterator(iterator.Sig) || !iterator.Locks() {
		return nil
	}
	var always []flow.Hold
	first := true
	for c := range iterator.Cursor.Preorder((*ast.CallExpr)(nil)) {
		if b.variable(c.Node().(*ast.CallExpr).Fun) != iterator.Sig.Params().At(0) {
			continue
		}
		at, reached := b.At(c.Node())
		if !reached || at.Func != iterator || at.IsDeferred() {
			return nil
		}
		here := slices.DeleteFunc(b.Holds(at), func(h flow.Hold) bool {
			return h.Sometimes || !first && !slices.ContainsFunc(always, func(old flow.Hold) bool { return old.Text == h.Text && old.Read == h.Read })
		})
		always, first = here, false
	}
	var holds []Hold
	for _, held := range always {
		h := b.hold(held)
		if h.On = b.Outside(h.On, f); h.On.SameRoot(h.On) && h.On.Var() == nil {
			holds = append(holds, h)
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
	// The body may give a lock up for a while, or make its name stand for another object.
	return slices.DeleteFunc(holds, func(h Hold) bool {
		return h.On.Var() != nil && !b.Stable(h.On.Var()) || slices.ContainsFunc(b.Released(s.at), func(pl flow.Place) bool { return b.LockRef(pl).Class == h.On.Class })
	})
}

// readIteration reads s, if it is a loop over a function, as the taking of that function's locks.
func (b *builder) readIteration(s *site) {
	if loop, ok := s.cursor.Node().(*ast.RangeStmt); ok {
		for _, h := range b.yielded(loop) {
			s.own = append(s.own, Event{Access: h.Access, Trail: []Step{{Name: types.ExprString(loop.X), InBranch: s.inBranch, pos: loop.X.Pos()}}})
		}
	}
}
