package summary

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file follows a callback that one package gives to another, which stores it
// and calls it later. The keeper tells its importers which of its parameters and
// exported fields end up in which field, and its summaries have a Callback event
// for each call of such a field.

// A keptFact says where a function keeps its arguments, or where the value of an exported field is copied to.
type keptFact struct{ Kept []kept }

type kept struct {
	Param int // counted from 0; not used for a field
	In    flow.Class
}

func (*keptFact) AFact()           {}
func (f *keptFact) String() string { return fmt.Sprintf("keeps %d callbacks", len(f.Kept)) }

func (b *builder) classOf(field *types.Var) flow.Class {
	return b.Ref(flow.Place{}.Select(field)).Class
}

// fillable reports whether importers can put a value in field, and if so tells them how.
// The standard library's writers and handlers are too many to be told apart by their field.
func (b *builder) fillable(field *types.Var) bool {
	if field == nil || !field.IsField() || field.Pkg() != b.pass.Pkg || b.standard(b.pass.Pkg) {
		return false
	}
	fillable, ok := b.fillables[field]
	if ok {
		return fillable
	}
	for _, v := range b.upstream(field) {
		if v.IsField() && v.Exported() && v.Pkg() == b.pass.Pkg {
			b.keeps[v], fillable = append(b.keeps[v], kept{In: b.classOf(field)}), true
		}
		if f := b.takers[v]; f != nil {
			fn := b.info.Defs[f.Decl.Name]
			b.keeps[fn], fillable = append(b.keeps[fn], kept{f.Param(v) - 2, b.classOf(field)}), true
		}
	}
	b.fillables[field] = fillable
	return fillable
}

// upstream returns v and the variables whose values can reach it.
func (b *builder) upstream(v *types.Var) []*types.Var {
	found := []*types.Var{v}
	for i := 0; i < len(found); i++ {
		for _, s := range b.values[found[i]] {
			if from := b.variable(s.expr); from != nil && !slices.Contains(found, from) {
				found = append(found, from)
			}
		}
	}
	return found
}

// entrust records that keeper, a function or a field of another package, is given e.
func (b *builder) entrust(keeper types.Object, param int, e ast.Expr) {
	var fact keptFact
	if keeper.Pkg() == nil || keeper.Pkg() == b.pass.Pkg || !b.pass.ImportObjectFact(keeper, &fact) {
		return
	}
	for _, k := range fact.Kept {
		if k.Param == param {
			b.entrusted[k.In] = append(b.entrusted[k.In], e)
		}
	}
}

// callbacks returns what the Callback e runs, when it comes from a method of keeper.
// A callback counts only if it works on the object that has keeper in a field, or in a collection there, since
// the other package's type may serve many others.
func (b *builder) callbacks(keeper ast.Expr, e Event) []target {
	if keeper == nil || b.entrusted[e.On.Class] == nil {
		return nil
	}
	if strings.Count(e.On.Path, ".") > 1 && strings.HasSuffix(e.On.Path, "]") {
		return nil // The keeper passes the call on to a registry, which has other objects' callbacks.
	}
	at := b.PlaceOf(keeper)
	var targets []target
	for _, given := range b.entrusted[e.On.Class] {
		for _, t := range b.functionsIn(given, e.Method) {
			if slices.ContainsFunc(targets, func(old target) bool { return old.function == t.function }) {
				continue
			}
			if owner, ok := b.worksOn(t, at.Class()); ok {
				t.dynamic, t.via = true, &stored{b.Ref(at), owner}
				targets = append(targets, t)
			}
		}
	}
	return targets
}

// functionsIn returns the functions of this package that e may be, or may have as that method.
func (b *builder) functionsIn(e ast.Expr, method string) []target {
	var targets []target
	for _, s := range append([]source{{expr: e}}, b.sources(b.variable(e))...) {
		if t, _ := b.static(s.expr, method); t.function != nil && t.flow != nil {
			targets = append(targets, t)
		}
	}
	return targets
}

// worksOn returns t's receiver, or a variable that it captures, if that has field and no other of field's type.
func (b *builder) worksOn(t target, field *types.Var) (flow.Ref, bool) {
	has := func(owner types.Type) bool {
		s, ok := flow.Deref(owner).Underlying().(*types.Struct)
		if !ok || field == nil {
			return false
		}
		alike := slices.DeleteFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return !types.Identical(f.Type(), field.Type()) })
		return len(alike) == 1 && alike[0].Origin() == field
	}
	if t.receiver.expr != nil && has(b.typeOf(t.receiver.expr)) {
		return b.ref(operand{expr: t.receiver.expr}), true
	}
	for _, e := range t.events {
		if v := e.On.Var(); v != nil && has(v.Type()) {
			return b.Ref(flow.Variable(v)), true
		}
	}
	return flow.Ref{}, false
}
