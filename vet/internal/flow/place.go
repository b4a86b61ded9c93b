package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A Place names a lock or an object by the way to it, such as s.shards[i].mu.
// A pointer and what it points to are one Place. The zero Place could be anything.
type Place struct {
	root  *types.Var // nil when the way starts at something else, such as a call
	steps []step
	typ   types.Type
}

// A step is a field, or else an index or other expression known only by its text.
type step struct {
	field    *types.Var
	text     string
	constant bool // the index is a constant, and text has its value
	varies   bool // the same text can stand for another index later
}

func (p *Package) index(e ast.Expr) step {
	if value := p.info.Types[e].Value; value != nil {
		return step{text: "[" + value.ExactString() + "]", constant: true}
	}
	id, _ := ast.Unparen(e).(*ast.Ident)
	v, ok := p.info.Uses[id].(*types.Var)
	return step{text: "[" + types.ExprString(e) + "]", varies: !ok || !p.Stable(v)}
}

// Variable returns the Place of v.
func Variable(v *types.Var) Place { return Place{root: v, typ: v.Type()} }

// Select returns the Place that fields lead to from pl.
func (pl Place) Select(fields ...*types.Var) Place {
	for _, f := range fields {
		pl = pl.then(step{field: f.Origin(), text: "." + f.Name()}, f.Type())
	}
	return pl
}

func (pl Place) then(s step, typ types.Type) Place {
	return Place{pl.root, append(slices.Clip(pl.steps), s), typ}
}

// String is pl as Go source, with the names that it has where it is declared.
func (pl Place) String() string {
	if pl.root == nil {
		return strings.TrimPrefix(pl.path(), ".")
	}
	return pl.root.Name() + pl.path()
}

func (pl Place) path() string {
	var b strings.Builder
	for _, s := range pl.steps {
		b.WriteString(s.text)
	}
	return b.String()
}

// PlaceOf returns the Place that e names. It sees through local variables that
// are only another name for a pointer, through getters, and through a Cond's L.
func (p *Package) PlaceOf(e ast.Expr) Place {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := p.info.ObjectOf(e).(*types.Var); ok {
			return p.resolve(v)
		}
	case *ast.StarExpr:
		return p.PlaceOf(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return p.PlaceOf(e.X)
		}
	case *ast.IndexExpr:
		return p.PlaceOf(e.X).then(p.index(e.Index), p.info.TypeOf(e))
	case *ast.SelectorExpr:
		sel := p.info.Selections[e]
		if sel == nil {
			return p.PlaceOf(e.Sel)
		}
		if sel.Kind() != types.FieldVal {
			break
		}
		if p.isCondLock(e) {
			if lock, ok := p.CondLock(p.Receiver(e)); ok {
				return lock
			}
		}
		return p.Receiver(e).Select(sel.Obj().(*types.Var))
	case *ast.CallExpr:
		if f := p.FuncOf(e.Fun); f != nil && p.returned(f).root != nil {
			if pl := p.rebase(p.returned(f), f, e, e.Fun); pl.root != nil {
				return pl
			}
		}
	}
	return Place{}.then(step{text: types.ExprString(e)}, p.info.TypeOf(e))
}

// Receiver returns the Place of the value that declares the field or method e.Sel.
func (p *Package) Receiver(e *ast.SelectorExpr) Place {
	sel := p.info.Selections[e]
	return p.PlaceOf(e.X).Select(Fields(sel.Recv(), sel.Index()[:len(sel.Index())-1])...)
}

// Fields returns the fields that index, as in [types.Selection.Index], passes through from t.
func Fields(t types.Type, index []int) []*types.Var {
	var fields []*types.Var
	for _, i := range index {
		s, ok := Deref(t).Underlying().(*types.Struct)
		if !ok {
			break
		}
		fields, t = append(fields, s.Field(i)), s.Field(i).Type()
	}
	return fields
}

// Deref returns what t points to, or t if it is not a pointer.
func Deref(t types.Type) types.Type {
	if ptr, ok := t.Underlying().(*types.Pointer); ok {
		return ptr.Elem()
	}
	return t
}

// refers reports whether copies of a value of type t share what it refers to.
func refers(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Interface, *types.Map, *types.Chan, *types.Slice:
		return true
	}
	return false
}

func (pl Place) hasPrefix(prefix Place) bool {
	n := len(prefix.steps)
	return pl.root == prefix.root && n <= len(pl.steps) && slices.Equal(pl.steps[:n], prefix.steps)
}

// WayFrom returns the fields that lead from object to pl, or nil if there are none.
func (pl Place) WayFrom(object Place) []*types.Var {
	if pl.root == nil || !pl.hasPrefix(object) {
		return nil
	}
	var fields []*types.Var
	for _, s := range pl.steps[len(object.steps):] {
		if s.field == nil {
			return nil
		}
		fields = append(fields, s.field)
	}
	return fields
}

func (pl Place) equal(other Place) bool {
	return len(pl.steps) == len(other.steps) && pl.hasPrefix(other)
}

// varies reports whether the way to pl has an index, or another expression, that is not a constant.
func (pl Place) varies() bool {
	return slices.ContainsFunc(pl.steps, func(s step) bool { return s.field == nil && !s.constant })
}

// global reports whether pl starts at a package-level variable.
func (pl Place) global() bool { return pl.root != nil && pl.root.Kind() == types.PackageVar }

// Class is the field or variable that pl ends in, whichever object or index it has.
// A lock that is wrapped under another name, as in "type Mutex struct{ sync.Mutex }", has its wrapper's.
func (pl Place) Class() *types.Var {
	if owner, field := pl.split(); field != nil && field.Embedded() {
		if named, ok := types.Unalias(owner.typ).(*types.Named); ok && strings.HasSuffix(named.Obj().Name(), "utex") && !refers(named) {
			return owner.Class()
		}
	}
	for _, s := range slices.Backward(pl.steps) {
		if s.field != nil {
			return s.field
		}
	}
	return pl.root
}

// Indirect reports whether pl is known only through a pointer to it.
func (pl Place) Indirect() bool { return refers(pl.typ) }

// Abstract reports whether pl is an interface value.
func (pl Place) Abstract() bool { return pl.typ != nil && types.IsInterface(pl.typ) }

// Copy returns the parameter or receiver that pl is a part of, with no pointer between, or nil.
func (pl Place) Copy() *types.Var {
	if v := pl.root; v != nil && (v.Kind() == types.ParamVar || v.Kind() == types.RecvVar) && pl.inRoot() {
		return v
	}
	return nil
}

// Original returns the object that pl is a copy of, and shares its maps with.
func (pl Place) Original() Place {
	if !pl.Indirect() {
		pl.typ = types.NewPointer(pl.typ)
	}
	return pl
}

// inRoot reports whether pl lies in its root variable's own memory.
func (pl Place) inRoot() bool {
	t := pl.root.Type()
	for _, s := range pl.steps {
		if refers(t) || s.field == nil {
			return false
		}
		t = s.field.Type()
	}
	return true
}

// mayBe reports whether a and b can be one lock.
func (p *Package) mayBe(a, b Place) bool {
	switch {
	case a.typ == nil || b.typ == nil || a.equal(b):
		return true
	case types.IsInterface(a.typ) || types.IsInterface(b.typ):
		return !types.Identical(a.typ, b.typ) || !p.siblings(a, b)
	case !a.Indirect() && !b.Indirect() && a.Class() != b.Class() && a.Class() != nil && b.Class() != nil:
		return false
	case !sameKind(Deref(a.typ), Deref(b.typ)):
		return false
	}
	return !p.siblings(a, b)
}

// sameKind is [types.Identical], but for type arguments and the names of maps and channels.
func sameKind(a, b types.Type) bool {
	x, ok := types.Unalias(a).(*types.Named)
	y, ok2 := types.Unalias(b).(*types.Named)
	return ok && ok2 && x.Origin() == y.Origin() || refers(a) && refers(b) || types.Identical(a, b)
}

// siblings reports whether a and b are meant to be two, as from.mu and to.mu
// are: they part at two variables or fields, and no later pointer could bring
// them together.
func (p *Package) siblings(a, b Place) bool {
	if len(a.steps) != len(b.steps) || a.root == nil || b.root == nil {
		return false
	}
	parted := a.root != b.root
	if parted && !(p.independent(a.root) && p.independent(b.root)) {
		return false
	}
	for i, s := range a.steps {
		t := b.steps[i]
		if !(s.constant && t.constant && !parted) &&
			(s.field == nil || t.field == nil || parted && (refers(s.field.Type()) || refers(t.field.Type()))) {
			return false
		}
		parted = parted || s != t
	}
	return parted
}

// rebase restates pl, a Place inside f, for a call of f. What the caller can't
// name keeps only its last steps.
func (p *Package) rebase(pl Place, f *Func, call *ast.CallExpr, fun ast.Expr) Place {
	if !f.Declares(pl.root) {
		return pl
	}
	base, ok := p.argument(pl.root, f, call, fun)
	if !ok || !p.Stable(pl.root) {
		base = Place{}.then(step{text: pl.root.Name()}, pl.root.Type())
	}
	if len(pl.steps) == 0 && (!types.IsInterface(pl.typ) || IsLock(base.typ)) {
		return base
	}
	return Place{base.root, slices.Concat(base.steps, pl.steps), pl.typ}
}

// argument returns what is passed for f's parameter or receiver v. fun is the
// expression for f, which is the function of call or one of its arguments.
func (p *Package) argument(v *types.Var, f *Func, call *ast.CallExpr, fun ast.Expr) (Place, bool) {
	if sel, ok := ast.Unparen(fun).(*ast.SelectorExpr); ok && v == f.Sig.Recv() {
		return p.Receiver(sel), true
	}
	params := slices.Collect(f.Sig.Params().Variables())
	if i := slices.Index(params, v); i >= 0 && fun == call.Fun && i < len(call.Args) &&
		(f.Sig.Variadic() && i < len(params)-1 || !f.Sig.Variadic() && len(params) == len(call.Args)) {
		return p.PlaceOf(call.Args[i]), true
	}
	return Place{}, false
}

// Root returns the variable that pl starts at, or nil.
func (pl Place) Root() *types.Var { return pl.root }
