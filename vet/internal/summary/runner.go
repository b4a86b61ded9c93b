package summary

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file treats another package's pool, scheduler or client as a WaitGroup. Giving it a
// function to keep is like the group's Go, and a method that waits for its goroutines is like Wait.

// joins reports whether f, a method, waits for goroutines of its receiver's.
func (f *function) joins() bool {
	return f.joiner || slices.ContainsFunc(f.events, func(e Event) bool {
		return e.On.Param == 1 && !e.cancellable() && (e.Kind == Join || e.Kind == Receive && !e.conduit.sent)
	})
}

// readRunnerCall reads call if it is of a method of another package's value that a field or a package-level variable has.
func (b *builder) readRunnerCall(s *site, call *ast.CallExpr, method *ast.SelectorExpr) {
	fn, ok := typeutil.Callee(b.info, call).(*types.Func)
	if !ok || fn.Pkg() == nil || fn.Pkg() == b.pass.Pkg {
		return
	}
	callee, named := b.function(fn), strings.HasSuffix(fn.Name(), "Wait") || strings.HasPrefix(fn.Name(), "Graceful")
	if !named && (callee == nil || !callee.joins()) {
		b.giveWork(method.X, call)
		return
	}
	if on := b.PlaceOf(method.X); lasting(on.Class()) {
		s.own = []Event{{Kind: Join, Access: Access{On: b.Ref(on)}, conduit: b.conduitOf(on.Class()), Trail: []Step{{Name: types.ExprString(call.Fun), pos: call.Pos()}}}}
	}
}

// readSpawn reads call, of a function, in case that is given a WaitGroup and work to count in it.
func (b *builder) readSpawn(call *ast.CallExpr) {
	for _, arg := range call.Args {
		if flow.SyncType(b.info.TypeOf(arg)) == "WaitGroup" {
			b.giveWork(arg, call)
		}
	}
}

// giveWork records the functions that call, of another package's function, gives to runner to be run later.
func (b *builder) giveWork(runner ast.Expr, call *ast.CallExpr) {
	if !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return b.work(arg) != nil }) {
		return
	}
	fn, ok := typeutil.Callee(b.info, call).(*types.Func)
	if !ok || fn.Pkg() == nil || fn.Pkg() == b.pass.Pkg || b.standard(fn.Pkg()) {
		return
	}
	on, callee := b.PlaceOf(runner), b.function(fn)
	if !lasting(on.Class()) {
		return
	}
	if wait, index, _ := types.LookupFieldOrMethod(b.info.TypeOf(runner), true, nil, "Wait"); wait != nil && wait.Pkg().Path() == "sync" {
		on = on.Select(flow.Fields(b.info.TypeOf(runner), index[:len(index)-1])...) // It only adds a Go to a WaitGroup.
	}
	for i, arg := range call.Args {
		callsAtOnce := callee != nil && callee.callsParam(i)
		if work := b.work(arg); !callsAtOnce && work != nil {
			b.readGo(call, work, b.conduitOf(on.Class()), on)
		}
	}
}

// work returns the function of this package that e is, or that e wraps by a call with nothing else in it, or nil.
func (b *builder) work(e ast.Expr) ast.Expr {
	if call, ok := e.(*ast.CallExpr); ok && len(call.Args) == 1 && callable(b.typeOf(call)) {
		e = call.Args[0]
	}
	if b.FuncOf(e) == nil {
		return nil
	}
	return e
}

// lasting reports whether v, which may be nil, outlives a call.
func lasting(v *types.Var) bool { return v != nil && (v.IsField() || v.Kind() == types.PackageVar) }
