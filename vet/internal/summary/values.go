package summary

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file finds what the package puts in a variable or a field of function or
// interface type. One field of all objects counts as one variable, and a map or
// a slice as one with its elements.

// A source is an expression whose value a variable is given.
type source struct {
	expr  ast.Expr
	owner ast.Expr // the object, when the variable is a field that is assigned to
}

// A stored is how a call got to a function that was put away earlier.
type stored struct {
	at    flow.Ref // where the caller finds it
	owner flow.Ref // the object that it was put in, as the code that put it there names that
}

// restate returns r, which starts at the function's receiver or at a variable that it captured, in the caller's terms.
func (s *stored) restate(r, receiver flow.Ref) flow.Ref {
	there, hop := r, "()"
	if r.Param == 1 {
		there = r.From(receiver)
	} else {
		hop = "(" + r.Var().Name() + ")"
	}
	if rest, ok := there.Within(s.owner); ok {
		if object, ok := s.at.Parent(); ok {
			return rest.From(object)
		}
	}
	if there.Global != "" {
		return there
	}
	// The value is one more pointer on the way to the object that the function works on.
	at := s.at
	at.Path, at.Tail, at.Link, at.Sole = at.Path+hop, "", flow.Across, false
	if at.Class.Known() && at.Class.Type() != there.Class.Type() {
		at.Link = flow.Up
	}
	at.Class, r.Class = flow.Class{}, there.Class
	return r.From(at)
}

// maxTargets is the most functions that a value may hold and still say something about one call.
const maxTargets = 8

// A slot is a variable, or one method of it.
type slot struct {
	v      *types.Var
	method string
}

// filling returns one source for each function that the slot can hold, or none if there are too many.
func (b *builder) filling(sl slot) []source {
	found, ok := b.fillings[sl]
	if ok {
		return found
	}
	var seen []*function
	for _, s := range b.sources(sl.v) {
		if t, _ := b.static(s.expr, sl.method); t.function != nil && !slices.Contains(seen, t.function) {
			seen, found = append(seen, t.function), append(found, s)
			if len(found) > maxTargets && !b.fromChannel(sl.v) {
				found = nil
				break
			}
		}
	}
	b.fillings[sl] = found
	return found
}

// fromChannel reports whether v is given what a channel delivers. Each value that is sent then does come to be used there.
func (b *builder) fromChannel(v *types.Var) bool {
	return slices.ContainsFunc(b.values[v], func(s source) bool {
		receive, ok := s.expr.(*ast.UnaryExpr)
		return ok && receive.Op == token.ARROW || flow.IsChannel(b.typeOf(s.expr))
	})
}

// held returns the functions that v, a value of type typ that the caller finds at at, may be or may have as that method.
func (b *builder) held(v *types.Var, typ types.Type, at flow.Ref, method string) []target {
	if method != "" && typ != nil && len(b.sources(v)) == 0 {
		if targets := b.implemented(typ, at, method); targets != nil {
			return targets
		}
	}
	var targets []target
	for _, s := range b.filling(slot{v, method}) {
		t, _ := b.static(s.expr, method)
		t.dynamic, t.via = true, &stored{at, b.ref(operand{expr: s.owner})}
		if _, self := b.ref(t.receiver).Within(t.via.owner); method != "" && !self {
			// The interface value is the receiver, whatever name that had.
			object := b.ref(operand{expr: s.expr})
			embedded, _ := b.ref(t.receiver).Within(object)
			at := at
			if at.Link == flow.Up && at.Class.Type() == typeName(b.typeOf(s.expr)) {
				at.Link = flow.Across
			}
			t.via, t.receiver = nil, operand{ref: new(embedded.From(at))}
		}
		targets = append(targets, t)
	}
	return targets
}

// typeOf is the type of e, or of its first result.
func (b *builder) typeOf(e ast.Expr) types.Type {
	if tuple, ok := b.info.TypeOf(e).(*types.Tuple); ok && tuple.Len() > 0 {
		return tuple.At(0).Type()
	}
	return b.info.TypeOf(e)
}

func typeName(t types.Type) string {
	if named, ok := types.Unalias(flow.Deref(t)).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

// sources returns the functions and concrete values that reach v, by any number of other variables.
func (b *builder) sources(v *types.Var) []source {
	if v == nil {
		return nil
	}
	if found, ok := b.reaching[v]; ok {
		return found
	}
	var found []source
	seen := map[*types.Var]bool{}
	first := v
	var follow func(*types.Var)
	follow = func(v *types.Var) {
		if v == nil || seen[v] {
			return
		}
		seen[v] = true
		for _, s := range b.values[v] {
			if v != first {
				s.owner = nil
			}
			_, isFunc := b.static(s.expr, "")
			if flow.IsChannel(b.typeOf(s.expr)) && v.Kind() == types.LocalVar {
				follow(b.cargo(s.expr))
			} else if isFunc || !callable(b.typeOf(s.expr)) {
				found = append(found, s)
			} else {
				follow(b.variable(s.expr))
			}
		}
	}
	follow(v)
	b.reaching[v] = found
	return found
}

// callable reports whether t is a function, an interface with methods, or a collection of either.
func callable(t types.Type) bool {
	for range 3 {
		switch u := t.Underlying().(type) {
		case *types.Signature:
			return true
		case *types.Interface:
			return u.NumMethods() > 0 && !flow.IsError(t)
		case *types.Slice:
			t = u.Elem()
		case *types.Map:
			t = u.Elem()
		}
	}
	return false
}

// variable returns the variable, field or result that e's value comes from, or nil.
func (b *builder) variable(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := b.info.ObjectOf(e).(*types.Var); ok {
			return v.Origin()
		}
	case *ast.SelectorExpr:
		return b.variable(e.Sel)
	case *ast.IndexExpr:
		return b.variable(e.X)
	case *ast.SliceExpr:
		return b.variable(e.X)
	case *ast.TypeAssertExpr:
		return b.boxed[types.TypeString(b.info.TypeOf(e.Type), nil)]
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return b.variable(e.X)
		}
		if e.Op == token.ARROW && callable(b.typeOf(e)) {
			return b.cargo(e.X)
		}
	case *ast.CallExpr:
		if v := b.returnedPart(e); v != nil {
			return v
		}
		if fn := b.soleCallee(e); fn != nil && fn.Signature().Results().Len() > 0 {
			return fn.Origin().Signature().Results().At(0)
		}
	}
	return nil
}

// soleCallee returns the one function that call can run, or nil. That may be the only implementation of this package's interface.
func (b *builder) soleCallee(call *ast.CallExpr) *types.Func {
	if fn := typeutil.StaticCallee(b.info, call); fn != nil {
		return fn
	}
	if methods := b.implementing(call); len(methods) == 1 {
		return methods[0]
	}
	return nil
}

// implementing returns this package's methods that implement the one of its own interface that call calls.
func (b *builder) implementing(call *ast.CallExpr) []*types.Func {
	fn, ok := typeutil.Callee(b.info, call).(*types.Func)
	sel, selects := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if !ok || !selects || fn.Pkg() != b.pass.Pkg {
		return nil
	}
	iface, ok := types.Unalias(b.info.TypeOf(sel.X)).(*types.Named)
	if !ok || !types.IsInterface(iface) || iface.TypeParams().Len() > 0 {
		return nil
	}
	var methods []*types.Func
	for _, t := range b.implementers(iface) {
		methods = addMethod(methods, t, fn)
	}
	return methods
}

// addMethod adds t's method of fn's name to methods, if t has one that isn't there yet.
func addMethod(methods []*types.Func, t types.Type, fn *types.Func) []*types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t, true, fn.Pkg(), fn.Name())
	if m, ok := obj.(*types.Func); ok && !slices.Contains(methods, m) {
		return append(methods, m)
	}
	return methods
}

// cargo returns the variable that stands for all the values that go through ch, or nil if ch's type is a type parameter.
func (b *builder) cargo(ch ast.Expr) *types.Var {
	c := b.conduitOf(b.variable(ch))
	if channel, ok := b.info.TypeOf(ch).Underlying().(*types.Chan); ok && c.cargo == nil {
		c.cargo = types.NewVar(ch.Pos(), b.pass.Pkg, "_", channel.Elem())
	}
	return c.cargo
}

// findBoxed makes a variable for each type of channel that the package keeps in a sync.Map. All assertions of that type are taken to find those.
func (b *builder) findBoxed() {
	for c := range b.preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		if !b.boxes(call) {
			continue
		}
		t := b.info.TypeOf(call.Args[1])
		if b.boxed[t.String()] == nil {
			b.boxed[t.String()] = types.NewField(call.Pos(), b.pass.Pkg, "_", t, false)
		}
		b.give(b.boxed[t.String()], call.Args[1], nil)
	}
}

// boxes reports whether call stores a channel in a sync.Map.
func (b *builder) boxes(call *ast.CallExpr) bool {
	if len(call.Args) != 2 || !flow.IsChannel(b.info.TypeOf(call.Args[1])) {
		return false
	}
	fn := typeutil.StaticCallee(b.info, call)
	return fn != nil && strings.HasPrefix(fn.FullName(), "(*sync.Map).")
}

func (b *builder) findValues() {
	b.findBoxed()
	var passed []*ast.CallExpr
	var sends []*ast.SendStmt
	for c := range b.preorder((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil), (*ast.RangeStmt)(nil),
		(*ast.CompositeLit)(nil), (*ast.CallExpr)(nil), (*ast.ReturnStmt)(nil), (*ast.SendStmt)(nil)) {
		switch n := c.Node().(type) {
		case *ast.RangeStmt:
			if b.isChannelSet(n.X) {
				b.give(b.variable(n.Key), n.X, nil)
				break
			}
			b.give(b.variable(n.Value), n.X, nil)
			if v := b.variable(n.Key); v != nil && flow.IsChannel(b.info.TypeOf(n.X)) && callable(v.Type()) {
				b.values[v] = append(b.values[v], source{expr: n.X})
			}
		case *ast.SendStmt:
			b.release(n.Value)
			sends = append(sends, n)
		case *ast.CompositeLit:
			b.giveFields(n)
		case *ast.CallExpr:
			passed = append(passed, n)
		case *ast.ReturnStmt:
			for outer := range c.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
				for i, result := range n.Results {
					if decl, ok := outer.Node().(*ast.FuncDecl); ok && i == 0 {
						b.give(b.info.Defs[decl.Name].(*types.Func).Signature().Results().At(0), result, nil)
					} else {
						b.release(result)
					}
				}
				break
			}
		default:
			b.readWithCancel(n)
			for target, value := range flow.Assignments(n) {
				var owner ast.Expr
				if sel, ok := target.(*ast.SelectorExpr); ok && b.info.Selections[sel] != nil {
					owner = sel.X
				}
				if member, ok := target.(*ast.IndexExpr); ok && b.isChannelSet(member.X) {
					value = member.Index
				}
				b.give(b.variable(target), value, owner)
			}
		}
	}
	for _, call := range passed {
		b.giveArguments(call)
	}
	// By now each channel has its last conduit.
	for _, send := range sends {
		if v := b.cargo(send.Chan); v != nil && callable(v.Type()) {
			b.give(v, send.Value, nil)
		}
	}
	clear(b.reaching)
	b.exposeSignatures()
}

// isChannelSet reports whether e is a map that has channels as its keys, and not as its values too.
func (b *builder) isChannelSet(e ast.Expr) bool {
	m, ok := b.info.TypeOf(e).Underlying().(*types.Map)
	return ok && flow.IsChannel(m.Key()) && !flow.IsChannel(m.Elem())
}

func (b *builder) giveArguments(call *ast.CallExpr) {
	if tv := b.info.Types[call.Fun]; tv.IsType() || tv.IsBuiltin() || b.boxes(call) {
		return
	}
	var callees []*types.Signature
	for _, fn := range b.mayCall(call) {
		callees = append(callees, fn.Origin().Signature())
	}
	if f := b.FuncOf(call.Fun); f != nil && f.Literal() {
		callees = append(callees, f.Sig)
	}
	foreign, _ := typeutil.Callee(b.info, call).(*types.Func)
	for i, arg := range b.arguments(call) {
		for _, sig := range callees {
			if i < sig.Params().Len() {
				b.give(sig.Params().At(i), arg.expr, nil)
			}
		}
		if callees != nil {
			continue
		}
		b.releaseAs(arg.expr, b.info.TypeOf(call.Fun).Underlying().(*types.Signature).Params().At(i).Type())
		if foreign != nil && i < foreign.Signature().Params().Len() && callable(foreign.Signature().Params().At(i).Type()) {
			b.entrust(foreign.Origin(), i, arg.expr)
		}
	}
}

// release records that e, if it is a channel, goes to code that we don't follow.
func (b *builder) release(e ast.Expr) { b.releaseAs(e, b.info.TypeOf(e)) }

// releaseAs is release for code that gets e as a value of type as, which may allow just one direction.
func (b *builder) releaseAs(e ast.Expr, as types.Type) {
	t := b.info.TypeOf(e)
	if t == nil || !flow.IsChannel(t) {
		return
	}
	if flow.IsChannel(as) {
		t = as
	}
	b.conduitOf(b.variable(e)).expose(t)
}

// mayCall returns the functions of this package that call is known to reach.
func (b *builder) mayCall(call *ast.CallExpr) []*types.Func {
	fn, ok := typeutil.Callee(b.info, call).(*types.Func)
	if !ok || fn.Pkg() != b.pass.Pkg {
		return nil
	}
	sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if recv := fn.Signature().Recv(); !ok || recv == nil || !types.IsInterface(recv.Type()) {
		return []*types.Func{fn}
	}
	var methods []*types.Func
	for _, s := range b.sources(b.variable(sel.X)) {
		methods = addMethod(methods, b.typeOf(s.expr), fn)
	}
	if methods == nil {
		return b.implementing(call)
	}
	return methods
}

func (b *builder) giveFields(lit *ast.CompositeLit) {
	s, ok := flow.Deref(b.info.TypeOf(lit)).Underlying().(*types.Struct)
	if !ok {
		return
	}
	for i, e := range lit.Elts {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			b.give(b.variable(pair.Key), pair.Value, nil)
		} else {
			b.give(s.Field(i).Origin(), e, nil)
		}
	}
}

// give records that v gets the value of e, or its elements.
func (b *builder) give(v *types.Var, e, owner ast.Expr) {
	if v == nil || e == nil {
		return
	}
	followed := callable
	if carriesWaits(v.Type()) {
		followed = carriesWaits
	}
	if !followed(v.Type()) {
		b.release(e)
		return
	}
	parts := []ast.Expr(nil)
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		if followed(b.info.TypeOf(e)) {
			parts = append([]ast.Expr{}, flow.Elements(e)...) // An empty collection brings nothing from elsewhere.
		}
	case *ast.CallExpr:
		if tv := b.info.Types[e.Fun]; tv.IsBuiltin() && types.ExprString(e.Fun) == "append" || tv.IsType() && followed(tv.Type) {
			parts = e.Args
		} else if tuple, ok := b.info.TypeOf(e).(*types.Tuple); ok && !types.AssignableTo(tuple.At(0).Type(), v.Type()) {
			if carriesWaits(v.Type()) {
				b.conduitOf(v).exposeBothEnds()
			}
			return
		}
	}
	for _, part := range parts {
		b.give(v, part, nil)
	}
	switch {
	case parts != nil || b.info.TypeOf(e) == nil:
	case carriesWaits(v.Type()):
		b.connect(v, e)
	case b.info.Types[e].IsNil():
	default:
		b.values[v] = append(b.values[v], source{e, owner})
		if v.IsField() {
			b.entrust(v, 0, e)
		}
	}
}
