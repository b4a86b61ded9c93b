package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file finds the fields that JSON drops because their struct embeds a
// Guarded, whose MarshalJSON and UnmarshalJSON then stand for the whole struct.

// A loss is what one struct leaves out of its JSON.
type loss struct {
	embedded *types.Var // the field that brings the methods
	dropped  []string
	tagged   bool // a dropped field has a json tag, which shows that it is meant to be encoded
}

func (l *loss) report(pass *analysis.Pass, pos token.Pos, t types.Type) {
	report(pass, pos, "%s embeds a Guarded, so its JSON is the guarded value alone, without %s; give the Guarded a field name",
		types.TypeString(t, types.RelativeTo(pass.Pkg)), strings.Join(l.dropped, ", "))
}

// reportTaggedLoss reports t if a json tag shows that JSON is meant to have a field which it drops.
func reportTaggedLoss(pass *analysis.Pass, t types.Type) {
	if l := lossOf(t); l != nil && l.tagged {
		l.report(pass, l.embedded.Pos(), t)
	}
}

// reportEncodedLoss reports call if it gives package json a struct that drops fields.
// A struct with tags is left out, since it is reported where it is declared.
func reportEncodedLoss(pass *analysis.Pass, call *ast.CallExpr) {
	fn := typeutil.StaticCallee(pass.TypesInfo, call)
	if fn == nil || fn.Pkg() == nil || fn.Pkg().Path() != "encoding/json" {
		return
	}
	for _, arg := range call.Args {
		if t, l := lossWithin(pass.TypesInfo.TypeOf(arg), map[types.Type]bool{}); l != nil {
			l.report(pass, arg.Pos(), t)
		}
	}
}

// lossWithin returns the first struct with an untagged loss that package json reaches from t.
func lossWithin(t types.Type, seen map[types.Type]bool) (types.Type, *loss) {
	if seen[t] {
		return nil, nil
	}
	seen[t] = true
	if l := lossOf(t); l != nil && !l.tagged {
		return t, l
	}
	if method, _ := marshalerOf(t); method != nil && !isPointer(t) {
		return nil, nil
	}
	switch u := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return lossWithin(u.Elem(), seen)
	case *types.Struct:
		for i := range u.NumFields() {
			if !inJSON(u, i) {
				continue
			}
			if inner, l := lossWithin(u.Field(i).Type(), seen); l != nil {
				return inner, l
			}
		}
	}
	return nil, nil
}

// lossOf returns nil unless t is a struct that has a Guarded's MarshalJSON and other fields to encode.
func lossOf(t types.Type) *loss {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	method, index := marshalerOf(t)
	if method == nil || len(index) < 2 || !flow.IsLock(method.Signature().Recv().Type()) || method.Pkg().Path() != flow.Library {
		return nil
	}
	l := &loss{embedded: s.Field(index[0])}
	for i := range s.NumFields() {
		if i != index[0] && inJSON(s, i) {
			l.dropped = append(l.dropped, s.Field(i).Name())
			l.tagged = l.tagged || jsonTag(s, i) != ""
		}
	}
	if l.dropped == nil {
		return nil
	}
	return l
}

// marshalerOf returns the MarshalJSON of a variable of type t, if it has one, and the way to it through embedded fields.
func marshalerOf(t types.Type) (*types.Func, []int) {
	obj, index, _ := types.LookupFieldOrMethod(t, true, nil, "MarshalJSON")
	method, _ := obj.(*types.Func)
	return method, index
}

// inJSON reports whether package json would encode the i'th field of s, or the fields that it promotes.
func inJSON(s *types.Struct, i int) bool {
	f := s.Field(i)
	if jsonTag(s, i) == "-" {
		return false
	}
	if inner, ok := flow.Deref(f.Type()).Underlying().(*types.Struct); ok && f.Embedded() {
		return slices.ContainsFunc(slices.Collect(inner.Fields()), (*types.Var).Exported)
	}
	return f.Exported()
}

func jsonTag(s *types.Struct, i int) string { return reflect.StructTag(s.Tag(i)).Get("json") }
