package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// Identity reports locking of a value that has no identity, or that no other goroutine can reach.
var Identity = &analysis.Analyzer{
	Name: "lockidentity",
	Doc: `report Do on a value that has no identity, or on a copy that nobody else can lock

Do and the other object functions panic on anything but a pointer, a map or a
channel. The address of a parameter or a value receiver is accepted, but is new
in each call and so excludes nobody.`,
	Requires: []*analysis.Analyzer{ignores, flow.Analyzer},
	Run:      runIdentity,
}

func runIdentity(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		op, ok := p.OpOf(c.Node().(*ast.CallExpr))
		if !ok || !op.Object && op.Verb != flow.Do {
			continue
		}
		for _, t := range op.Targets {
			if t.Expr == nil {
				continue
			}
			if op.Object && !t.Own {
				if why := unlockable(pass.TypesInfo.TypeOf(t.Expr)); why != "" {
					report(pass, t.Expr.Pos(), "%s on %s, which %s", op.Name, t.Text, why)
					continue
				}
			}
			v := t.Place.Copy()
			if v == nil || op.Verb != flow.Do && op.Verb != flow.Lock && op.Verb != flow.Try || !addressed(pass, op, t) || reachable(pass, p, c, v) {
				continue
			}
			kind, fix := "parameter", "make "+v.Name()+" a pointer, and lock what it points to"
			if v.Kind() == types.RecvVar {
				kind, fix = "receiver", "give the method a pointer receiver"
			}
			if unlockable(v.Type()) == "" {
				fix = "pass " + v.Name() + " without the &"
			}
			report(pass, t.Expr.Pos(), "%s on %s locks this call's own copy of the %s %s, which nobody else can lock; %s", op.Name, t.Text, kind, v.Name(), fix)
		}
	}
	return nil, nil
}

// unlockable says why the object functions refuse a value of type t, or returns "".
func unlockable(t types.Type) string {
	if _, ok := flow.MonitorOf(t); ok || types.IsInterface(t) {
		return ""
	}
	name := types.TypeString(types.Default(t), (*types.Package).Name)
	if slices.Contains([]string{"Guarded", "Keyed", "RWKeyed", "Cond"}, flow.SyncType(t)) && strings.Contains(t.String(), flow.Library) {
		return "does its own locking (" + name + "), so the call panics; use its methods"
	}
	if hasMethod(t, "Lock") && hasMethod(t, "Unlock") {
		return "has a Lock method of its own (" + name + "), so the call panics; use that lock, or embed a Monitor in its place"
	}
	switch u := t.Underlying().(type) {
	case *types.Map, *types.Chan:
		return ""
	case *types.Pointer:
		if flow.Empty(u.Elem()) {
			return "points to a zero-size value (" + name + "), so the call panics; give the type a field"
		}
		if bases := flow.Bases(u.Elem()); len(bases) > 1 {
			return "embeds both " + bases[0][0].Name() + " and " + bases[1][0].Name() + ", so the call panics; lock one of them, or give the other a field name"
		}
		return ""
	case *types.Basic:
		switch u.Kind() {
		case types.UnsafePointer:
			return ""
		case types.UntypedNil:
			return "is no object, so the call panics; pass a pointer, a map or a channel"
		}
		return "has no identity (" + name + "), so the call panics; use a Keyed to lock by value"
	}
	return "has no identity (" + name + "), so the call panics; pass a pointer to a variable that the goroutines share"
}

// hasMethod reports whether t has a method of that name with no parameters or results.
func hasMethod(t types.Type, name string) bool {
	sel := types.NewMethodSet(t).Lookup(nil, name)
	return sel != nil && sel.Type().(*types.Signature).Params().Len()+sel.Type().(*types.Signature).Results().Len() == 0
}

// addressed reports whether the lock is t's own memory, not something that it points to.
func addressed(pass *analysis.Pass, op flow.Op, t flow.Target) bool {
	if !op.Object || t.Own {
		return !t.Place.Indirect()
	}
	address, ok := ast.Unparen(t.Expr).(*ast.UnaryExpr)
	if !ok || address.Op != token.AND {
		return false
	}
	_, embeds := flow.MonitorOf(pass.TypesInfo.TypeOf(address))
	_, derefs := ast.Unparen(address.X).(*ast.StarExpr)
	return !derefs && !(embeds && t.Place.Indirect())
}

// reachable reports whether another goroutine could get at v, a variable of a function around c.
func reachable(pass *analysis.Pass, p *flow.Package, c inspector.Cursor, v *types.Var) bool {
	isOp := func(c inspector.Cursor) bool {
		call, ok := c.Node().(*ast.CallExpr)
		if ok {
			_, ok = p.OpOf(call)
		}
		return ok && c.ParentEdgeKind() != edge.GoStmt_Call
	}
	for c.ParentEdgeKind() != edge.File_Decls {
		c = c.Parent()
	}
	for use := range c.Preorder((*ast.Ident)(nil)) {
		if pass.TypesInfo.Uses[use.Node().(*ast.Ident)] != v {
			continue
		}
		for lit := range use.Enclosing((*ast.FuncLit)(nil)) {
			if lit.Node().Pos() > v.Pos() && !isOp(lit.Parent()) {
				return true
			}
		}
		for kind := use.ParentEdgeKind(); kind == edge.SelectorExpr_X || kind == edge.IndexExpr_X || kind == edge.ParenExpr_X; kind = use.ParentEdgeKind() {
			use = use.Parent()
		}
		// Its address gets out by &, or as the receiver of a method.
		user := use.Parent()
		if address, ok := user.Node().(*ast.UnaryExpr); ok && address.Op == token.AND {
			user = user.Parent()
			if _, ok := user.Node().(*ast.CompositeLit); ok {
				user = user.Parent() // DoAll's list
			}
			if !isOp(user) {
				return true
			}
		} else if e, ok := use.Node().(*ast.SelectorExpr); ok && !isOp(user) {
			m, ok := pass.TypesInfo.Uses[e.Sel].(*types.Func)
			if ok && isPointer(m.Signature().Recv().Type()) && p.Receiver(e).Copy() == v && !p.Receiver(e).Indirect() {
				return true
			}
		}
	}
	return false
}

func isPointer(t types.Type) bool { return flow.Deref(t) != t }
