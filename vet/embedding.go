package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// Embedding reports two monitors where one was meant, and an embedded lock's method that hides something.
var Embedding = &analysis.Analyzer{
	Name: "lockembedding",
	Doc: `report Do on a struct and on one that embeds a pointer to it, and a lock's Do that hides another

Then Do(base, f) and Do(outer, f) take two monitors, unless the base embeds a Monitor.
An embedded lock of package synchronized promotes its Do, which takes the place
of a Do that is embedded more deeply. An embedded Guarded promotes its MarshalJSON,
which leaves the struct's other fields out of its JSON.`,
	Requires: []*analysis.Analyzer{ignores, flow.Analyzer, lockedTypes},
	Run:      runEmbedding,
}

var lockedTypes = &analysis.Analyzer{
	Name:       "lockedtypes",
	Doc:        "find the struct types whose values are locked as objects",
	Requires:   []*analysis.Analyzer{flow.Analyzer},
	FactTypes:  []analysis.Fact{new(lockedFact)},
	ResultType: reflect.TypeFor[*locked](),
	Run:        runLockedTypes,
}

type locked struct {
	uses  []objectUse
	first map[*types.TypeName]token.Pos // NoPos if it is another package that locks it
}

// An objectUse takes the monitor of a struct that embeds no Monitor.
type objectUse struct {
	flow.Target
	op string
	of *types.Named
}

// A lockedFact marks a type that its own package locks as an object.
type lockedFact struct{}

func (*lockedFact) AFact()         {}
func (*lockedFact) String() string { return "locked as an object" }

func runLockedTypes(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	l := &locked{first: map[*types.TypeName]token.Pos{}}
	for _, f := range pass.AllObjectFacts() {
		l.first[f.Object.(*types.TypeName)] = token.NoPos
	}
	for call, op := range p.Ops() {
		if !op.Object || op.Verb != flow.Do && op.Verb != flow.Lock && op.Verb != flow.Try {
			continue
		}
		for _, t := range op.Targets {
			if t.Expr == nil || t.Own {
				continue
			}
			typ := pass.TypesInfo.TypeOf(t.Expr)
			named, ok := types.Unalias(flow.Deref(typ)).(*types.Named)
			if _, embeds := flow.MonitorOf(typ); !ok || embeds || !isPointer(typ) {
				continue
			}
			l.uses = append(l.uses, objectUse{t, op.Name, named})
			if _, seen := l.first[named.Obj()]; !seen {
				l.first[named.Obj()] = call.Pos()
				if named.Obj().Pkg() == pass.Pkg {
					pass.ExportObjectFact(named.Obj(), new(lockedFact))
				}
			}
		}
	}
	return l, nil
}

func runEmbedding(pass *analysis.Pass) (any, error) {
	l := pass.ResultOf[lockedTypes].(*locked)
	for _, use := range l.uses {
		base := l.embeddedIn(use.of, false, map[*types.TypeName]bool{use.of.Obj(): true})
		if base == nil {
			continue
		}
		d := analysis.Diagnostic{Pos: use.Expr.Pos(), Message: fmt.Sprintf(
			"%s on %s doesn't exclude the sections on its embedded %s, which has a monitor of its own; embed a Monitor in %[3]s, so that both take that one",
			use.op, use.Text, base.Name())}
		if pos := l.first[base]; pos.IsValid() {
			d.Related = []analysis.RelatedInformation{note(pos, "a %s is locked here", base.Name())}
		}
		emit(pass, d)
	}
	for c := range pass.ResultOf[flow.Analyzer].(*flow.Package).Root.Preorder((*ast.TypeSpec)(nil), (*ast.CallExpr)(nil)) {
		switch n := c.Node().(type) {
		case *ast.CallExpr:
			reportEncodedLoss(pass, n)
		case *ast.TypeSpec:
			if _, ok := n.Type.(*ast.StructType); ok {
				reportHidden(pass, pass.TypesInfo.Defs[n.Name].Type())
				reportTaggedLoss(pass, pass.TypesInfo.Defs[n.Name].Type())
			}
		}
	}
	return nil, nil
}

// embeddedIn returns a locked type that t embeds, at any depth, with a pointer on the way, or nil.
func (l *locked) embeddedIn(t types.Type, pastPointer bool, seen map[*types.TypeName]bool) *types.TypeName {
	for _, f := range embeddedFields(t) {
		named, ok := types.Unalias(flow.Deref(f.Type())).(*types.Named)
		if !ok || seen[named.Obj()] {
			continue
		}
		seen[named.Obj()] = true
		apart := pastPointer || isPointer(f.Type())
		if _, ok := l.first[named.Obj()]; ok && apart {
			return named.Obj()
		}
		if base := l.embeddedIn(named, apart, seen); base != nil {
			return base
		}
	}
	return nil
}

func embeddedFields(t types.Type) []*types.Var {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return !f.Embedded() })
}

// reportHidden reports each method of one of t's embedded fields that a lock in another takes away.
func reportHidden(pass *analysis.Pass, t types.Type) {
	fields := embeddedFields(t)
	if len(fields) < 2 {
		return
	}
	for _, name := range []string{"Do", "DoContext", "RDo", "RDoContext"} {
		var lock, other *types.Var
		var hidden *types.Func
		for _, f := range fields {
			obj, _, _ := types.LookupFieldOrMethod(f.Type(), true, nil, name)
			if m, ok := obj.(*types.Func); ok && flow.IsLock(m.Signature().Recv().Type()) {
				lock = f
			} else if ok {
				other, hidden = f, m
			}
		}
		if lock == nil || other == nil {
			continue
		}
		chosen, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		if m, ok := chosen.(*types.Func); chosen != nil && !(ok && flow.IsLock(m.Signature().Recv().Type())) {
			continue
		}
		d := analysis.Diagnostic{Pos: lock.Pos(), Message: fmt.Sprintf(
			"the %s of the embedded %s hides that of %s; give the lock a field name, or declare a %[1]s that calls %[3]s's",
			name, lock.Name(), other.Name())}
		if hidden.Pkg() == pass.Pkg {
			d.Related = []analysis.RelatedInformation{note(hidden.Pos(), "this is the hidden method")}
		}
		emit(pass, d)
	}
}
