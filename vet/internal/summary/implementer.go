package summary

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file says what an interface's method runs when the package doesn't show what is in
// the interface. It goes by the types that implement it, if those are few. The package that
// declares an interface passes its own on to importers, as the summary of the interface's method.

// An implementation is a concrete method, and the embedded fields that lead to its receiver.
type implementation struct {
	*function
	path []*types.Var
}

// standInName matches the names of types that only take the place of the real one.
var standInName = regexp.MustCompile(`(?i)mock|fake|stub|dummy|no-?op|null|test`)

// implementations returns the methods with events that a call of iface's method can run, or none if there are too many.
func (b *builder) implementations(iface types.Type, method string) []implementation {
	named, ok := types.Unalias(iface).(*types.Named)
	if !ok || !types.IsInterface(named) || named.Obj().Pkg() == nil || named.TypeParams().Len() > 0 || b.standard(named.Obj().Pkg()) {
		return nil
	}
	if named.Obj().Pkg() != b.pass.Pkg {
		declared, _, _ := types.LookupFieldOrMethod(named, true, b.pass.Pkg, method)
		if fn, ok := declared.(*types.Func); ok && b.function(fn) != nil {
			return []implementation{{function: b.function(fn)}}
		}
		return nil
	}
	var found []implementation
	for _, t := range b.implementers(named) {
		obj, index, _ := types.LookupFieldOrMethod(t, true, b.pass.Pkg, method)
		if fn, ok := obj.(*types.Func); ok && b.function(fn) != nil {
			found = append(found, implementation{b.function(fn), flow.Fields(t, index[:len(index)-1])})
		}
	}
	return found
}

// implementers returns the package's types that implement iface, or none if there are too many.
func (b *builder) implementers(iface *types.Named) []*types.Named {
	found, ok := b.implementersOf[iface]
	if ok {
		return found
	}
	scope := b.pass.Pkg.Scope()
	for _, name := range scope.Names() {
		obj, ok := scope.Lookup(name).(*types.TypeName)
		if !ok || obj.IsAlias() || types.IsInterface(obj.Type()) || b.InTest(obj.Pos()) {
			continue
		}
		t, ok := obj.Type().(*types.Named)
		if ok && t.TypeParams().Len() == 0 && types.Implements(types.NewPointer(t), iface.Underlying().(*types.Interface)) &&
			!standInName.MatchString(name) && !contains(t, iface, maxWrapping) {
			found = append(found, t)
		}
	}
	if len(found) > maxTargets {
		found = nil
	}
	b.implementersOf[iface] = found
	return found
}

// maxWrapping is how far inside a type a value of its own interface is looked for.
const maxWrapping = 4

// contains reports whether t has a value of type iface in itself or in a collection. Such a
// type passes calls on to others, and would otherwise seem to call itself.
func contains(t, iface types.Type, depth int) bool {
	if depth == 0 || t == iface {
		return t == iface
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return contains(f.Type(), iface, depth-1) })
	case *types.Slice:
		return contains(flow.Deref(u.Elem()), iface, depth-1)
	case *types.Map:
		return contains(flow.Deref(u.Elem()), iface, depth-1)
	}
	return false
}

// implemented returns what that method of the interface value at at, which is of type iface, may run.
func (b *builder) implemented(iface types.Type, at flow.Ref, method string) []target {
	var targets []target
	for _, m := range b.implementations(iface, method) {
		receiver := at
		for _, field := range m.path {
			receiver = b.Field(field).From(receiver)
		}
		targets = append(targets, target{function: m.function, receiver: operand{ref: &receiver}, dynamic: true})
	}
	return targets
}

// exportInterfaces gives each method of an exported interface the facts of its implementation, if the package has just one.
func (b *builder) exportInterfaces() {
	scope := b.pass.Pkg.Scope()
	for _, name := range scope.Names() {
		iface, ok := scope.Lookup(name).Type().(*types.Named)
		if !ok || iface.Obj() != scope.Lookup(name) || !iface.Obj().Exported() || !types.IsInterface(iface) || iface.TypeParams().Len() > 0 {
			continue
		}
		implementers := b.implementers(iface)
		if len(implementers) != 1 {
			continue
		}
		for method := range iface.Underlying().(*types.Interface).ExplicitMethods() {
			concrete, index, _ := types.LookupFieldOrMethod(implementers[0], true, b.pass.Pkg, method.Name())
			if len(index) > 1 || method.Pkg() != b.pass.Pkg {
				continue
			}
			for _, fact := range []analysis.Fact{new(funcFact), new(keptFact)} {
				if b.pass.ImportObjectFact(concrete, fact) {
					b.pass.ExportObjectFact(method, fact)
				}
			}
		}
	}
}

// standard reports whether pkg is in the standard library, whose interfaces and callbacks serve too many to say anything about one.
func (b *builder) standard(pkg *types.Package) bool {
	first, _, _ := strings.Cut(pkg.Path(), "/")
	if strings.Contains(first, ".") {
		return false
	}
	module := b.pass.Module
	return module == nil || module.Path == "" || !strings.HasPrefix(pkg.Path()+"/", module.Path+"/")
}
