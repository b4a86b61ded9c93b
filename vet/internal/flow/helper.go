package flow

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// This file follows another package's pairs of helpers, such as ReadLockLedger and ReadUnlockLedger. A lock that a
// goroutine or any other exported function leaves changed is not followed, since a release might be missed.

// A helperFact says what every call of an exported function does to a lock that importers can't name.
type helperFact struct {
	Lock            string // a field of the receiver, or else a variable of the package
	Field           bool
	Read, Reentrant bool
	Holds           int    // 1 or -1
	Release         string // the name of the pair's function that releases
}

func (*helperFact) AFact()           {}
func (f *helperFact) String() string { return fmt.Sprintf("%+d holds on %s", f.Holds, f.Lock) }

// A releaserFact marks an exported function that may release a caller's hold, and has no helperFact to say how.
type releaserFact struct{}

func (*releaserFact) AFact()         {}
func (*releaserFact) String() string { return "may release" }

// exportFacts gives a fact to both functions of each pair of helpers, and to any other that releases for its caller.
func (p *Package) exportFacts() {
	type role struct {
		class *types.Var
		read  bool
		holds int
	}
	helpers, unfollowed := map[role]*Func{}, map[*types.Var]bool{}
	for _, f := range p.Funcs {
		if n := p.helperHolds(f); n != 0 {
			helpers[role{f.changed[0].place.Class(), f.changed[0].read, n}] = f
		} else if f.exported() || f.Spawned() && !f.InTest {
			for _, l := range f.changed {
				unfollowed[l.place.Class()] = true
			}
		}
	}
	for _, f := range p.Funcs {
		if n := p.helperHolds(f); n != 0 {
			l := f.changed[0]
			class := l.place.Class()
			if taker, releaser := helpers[role{class, l.read, +1}], helpers[role{class, l.read, -1}]; taker != nil && releaser != nil && !unfollowed[class] {
				p.pass.ExportObjectFact(p.info.Defs[f.Decl.Name], &helperFact{class.Name(), !l.place.global(), l.read, l.reentrant, n, releaser.Decl.Name.Name})
				continue
			}
		}
		if f.exported() && slices.ContainsFunc(f.changed, func(l *lock) bool { return l.borrowed }) {
			p.pass.ExportObjectFact(p.info.Defs[f.Decl.Name], new(releaserFact))
		}
	}
}

// exported reports whether an importer may be able to call f.
func (f *Func) exported() bool { return !f.Literal() && !f.InTest && f.Decl.Name.IsExported() }

// helperHolds returns the holds that every call of f adds to one lock that a helperFact can describe, or 0 if f does anything else to locks.
// A method that is named as a lock's is left out, since its object stands for the lock: see standsForLock.
func (p *Package) helperHolds(f *Func) int {
	if len(f.changed) != 1 || !f.exported() || verbs[f.Decl.Name.Name] != Other {
		return 0
	}
	pl := f.changed[0].place
	inReceiver := pl.root != nil && pl.root == f.Sig.Recv() && len(pl.steps) == 1 && pl.steps[0].field != nil
	if !inReceiver && !(pl.global() && len(pl.steps) == 0) || !IsLock(pl.typ) || pl.Class().Exported() || !p.Owns(pl.Class()) {
		return 0
	}
	n, _ := f.effect(f.changed[0])
	return n
}

// unseenLock stands for the type of another package's unexported variable, which its export data leaves out.
var unseenLock = types.NewNamed(types.NewTypeName(token.NoPos, types.NewPackage("sync", "sync"), "RWMutex", nil), types.NewStruct(nil, nil), nil)

// helperOf returns the fact of e and the lock that it is about, if e names another package's helper. The lock is the zero Place if it is unknown.
func (p *Package) helperOf(e ast.Expr) (*helperFact, Place) {
	sel, ok := ast.Unparen(e).(*ast.SelectorExpr)
	if !ok {
		return nil, Place{}
	}
	fn, ok := p.info.Uses[sel.Sel].(*types.Func)
	if !ok || p.Owns(fn) {
		return nil, Place{}
	}
	switch fact := new(helperFact); {
	case !p.pass.ImportObjectFact(fn.Origin(), fact):
		return nil, Place{}
	case !fact.Field:
		return fact, Variable(p.unseenVariable(fn.Pkg(), fact.Lock))
	case p.info.Selections[sel].Kind() != types.MethodVal:
		return fact, Place{}
	default:
		field, _, _ := types.LookupFieldOrMethod(fn.Signature().Recv().Type(), true, fn.Pkg(), fact.Lock)
		return fact, p.Receiver(sel).Select(field.(*types.Var))
	}
}

// applyHelper applies call, and reports true, if it is of another package's helper.
func (w *walker) applyHelper(call *ast.CallExpr, parent ast.Node) bool {
	fact, pl := w.helperOf(call.Fun)
	if fact == nil {
		return false
	}
	_, deferred := parent.(*ast.DeferStmt)
	if _, async := parent.(*ast.GoStmt); async || pl.root == nil {
		w.lose(pl)
	} else {
		w.count(w.lock(lock{place: pl, read: fact.Read, reentrant: fact.Reentrant, text: pl.String(), release: fact.Release}), fact.Holds, deferred, call)
	}
	return true
}

// loseToReleaser loses the locks that other packages declare, if callee may release one.
func (w *walker) loseToReleaser(callee types.Object) {
	if fn, ok := callee.(*types.Func); !ok || len(w.f.locks) == 0 || !w.pass.ImportObjectFact(fn.Origin(), new(releaserFact)) {
		return
	}
	for _, l := range w.f.locks {
		if class := l.place.Class(); class == nil || !w.Owns(class) || l.place.ForeignLock() != nil {
			w.lose(l.place)
		}
	}
}

// unseenVariable returns the one stand-in for that lock of pkg.
func (p *Package) unseenVariable(pkg *types.Package, name string) *types.Var {
	key := pkg.Path() + "." + name
	if p.unseen[key] == nil {
		p.unseen[key] = types.NewVar(token.NoPos, pkg, name, unseenLock)
	}
	return p.unseen[key]
}
