package flow

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// This file finds the other names that a Place has, so that PlaceOf gives one
// answer for all of them: the call of a getter, and a Cond's L.

// returned returns the Place that every call of f returns, in f's own terms. Its
// root is nil if there is none. It is asked about every Func before any is walked.
func (p *Package) returned(f *Func) Place {
	if f.returns != nil {
		return *f.returns
	}
	f.returns = new(Place)
	if f.Literal() || f.Sig.Results().Len() != 1 || !refers(f.Sig.Results().At(0).Type()) {
		return Place{}
	}
	var same Place
	for _, b := range f.graph.Blocks {
		ret := b.Return()
		if ret == nil || !b.Live || len(ret.Results) == 1 && p.info.Types[ret.Results[0]].IsNil() {
			continue
		}
		// A local variable may have what its Place had before, as in a swap.
		if len(ret.Results) != 1 || p.Definition(ret.Results[0]) != nil {
			return Place{}
		}
		pl := p.PlaceOf(ret.Results[0])
		if pl.root == nil || f.Declares(pl.root) && f.Param(pl.root) == 0 || same.root != nil && !same.equal(pl) ||
			slices.ContainsFunc(pl.steps, func(s step) bool { return s.field == nil }) {
			return Place{}
		}
		same = pl
	}
	*f.returns = same
	return same
}

// SyncCall returns the name of the function or method that call runs, such as
// "Cond.Wait" or "NewCond", if that is sync's or the library's stand-in for it.
// An errgroup.Group counts as a WaitGroup, and a semaphore.Weighted is a Semaphore.
func (p *Package) SyncCall(call *ast.CallExpr) string {
	fn, ok := typeutil.Callee(p.info, call).(*types.Func)
	if !ok {
		return ""
	}
	recv := fn.Signature().Recv()
	if recv == nil {
		if inSync(fn) {
			return fn.Name()
		}
		return ""
	}
	sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	kind := SyncType(recv.Type())
	if !ok || kind == "" || p.info.Selections[sel] == nil || p.info.Selections[sel].Kind() != types.MethodVal {
		return ""
	}
	return kind + "." + strings.TrimSuffix(fn.Name(), "Context")
}

// SyncType is SyncCall for the type t, or the one that it points to.
func SyncType(t types.Type) string {
	named, ok := types.Unalias(Deref(t)).(*types.Named)
	switch {
	case !ok || named.Obj().Pkg() == nil:
	case inSync(named.Obj()):
		return named.Obj().Name()
	case named.Obj().Name() == "Group" && named.Obj().Pkg().Path() == "golang.org/x/sync/errgroup":
		return "WaitGroup"
	case named.Obj().Name() == "Weighted" && named.Obj().Pkg().Path() == "golang.org/x/sync/semaphore":
		return "Semaphore"
	}
	return ""
}

// IsContext reports whether t, which may be nil, is context.Context.
func IsContext(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == "Context" && named.Obj().Pkg().Path() == "context"
}

// IsError reports whether t, which may be nil, is the type error.
func IsError(t types.Type) bool { return t == types.Universe.Lookup("error").Type() }

// IsChannel reports whether t is a channel type.
func IsChannel(t types.Type) bool {
	_, ok := t.Underlying().(*types.Chan)
	return ok
}

// IsMap reports whether t is a map type.
func IsMap(t types.Type) bool {
	_, ok := t.Underlying().(*types.Map)
	return ok
}

func inSync(obj types.Object) bool {
	return obj.Pkg() != nil && slices.Contains([]string{"sync", Library, Library + "/sync"}, obj.Pkg().Path())
}

// findCondLocks notes each Cond in a field whose lock is in the same object, and each function that makes one.
func (p *Package) findCondLocks() {
	found := map[*types.Var][]step{}
	for c := range p.Root.Preorder((*ast.AssignStmt)(nil)) {
		for target, value := range Assignments(c.Node()) {
			cond, lock := p.givesLock(target, value)
			if lock == nil {
				continue
			}
			for decl := range c.Enclosing((*ast.FuncDecl)(nil)) {
				p.makesCond[decl.Node().(*ast.FuncDecl)] = true
			}
			if call, ok := lock.(*ast.CallExpr); ok && p.SyncCall(call) == "RWMutex.RLocker" {
				lock = ast.Unparen(call.Fun).(*ast.SelectorExpr).X
			}
			owner, field := p.PlaceOf(cond).split()
			if pl := p.PlaceOf(lock); field != nil && pl.hasPrefix(owner) && IsLock(pl.typ) && len(pl.steps) > len(owner.steps) {
				found[field] = pl.steps[len(owner.steps):]
			}
		}
	}
	p.condLocks = found
}

// givesLock returns the Cond and its lock, if assigning value to target joins the two.
func (p *Package) givesLock(target, value ast.Expr) (cond, lock ast.Expr) {
	if sel, ok := target.(*ast.SelectorExpr); ok && p.isCondLock(sel) {
		return sel.X, value
	}
	for n := value; n != nil; {
		switch e := n.(type) {
		case *ast.StarExpr:
			n = e.X
			continue
		case *ast.UnaryExpr:
			n = e.X
			continue
		case *ast.CallExpr:
			if p.SyncCall(e) == "NewCond" {
				return target, e.Args[0]
			}
		case *ast.CompositeLit:
			if len(e.Elts) == 1 && SyncType(p.info.TypeOf(e)) == "Cond" {
				return target, Elements(e)[0]
			}
		}
		break
	}
	return nil, nil
}

func (p *Package) isCondLock(e *ast.SelectorExpr) bool {
	return e.Sel.Name == "L" && p.info.Selections[e] != nil && SyncType(p.Receiver(e).typ) == "Cond"
}

// CondLock returns the lock of cond, if the package shows it to be beside cond.
func (p *Package) CondLock(cond Place) (Place, bool) {
	lock, field := cond.split()
	steps, ok := p.condLocks[field]
	for _, s := range steps {
		if s.field == nil {
			return Place{}, false
		}
		lock = lock.Select(s.field)
	}
	return lock, ok
}

// Owner returns the object that pl is a field or an element of. A variable is its own.
func (pl Place) Owner() Place {
	owner, _ := pl.split()
	return owner
}

// Holder returns the outermost field or package-level variable that has pl in its own memory, or nil.
func (pl Place) Holder() *types.Var {
	var holder *types.Var
	for pl.typ != nil && !pl.Indirect() {
		owner, field := pl.split()
		if field == nil {
			if len(pl.steps) == 0 && pl.global() {
				holder = pl.root
			}
			break
		}
		holder, pl = field, owner
	}
	return holder
}

// LockOnTheWay returns the Place of lock, a field, in the nearest object on the way to pl that has it.
// It is beside pl if no pointer lies between the two.
func (pl Place) LockOnTheWay(lock *types.Var) (found Place, beside, ok bool) {
	for beside = true; ; pl = pl.Owner() {
		if pl.typ != nil {
			obj, index, _ := types.LookupFieldOrMethod(pl.typ, true, lock.Pkg(), lock.Name())
			if field, ok := obj.(*types.Var); ok && field.Origin() == lock {
				return pl.Select(Fields(pl.typ, index)...), beside, true
			}
		}
		if len(pl.steps) == 0 {
			return Place{}, false, false
		}
		beside = beside && pl.typ != nil && !pl.Indirect()
	}
}

// split returns the object that pl is a field of, and that field, which is nil if pl ends in none.
func (pl Place) split() (Place, *types.Var) {
	n := len(pl.steps) - 1
	if n < 0 {
		return pl, nil
	}
	owner := Place{root: pl.root, steps: pl.steps[:n]}
	if n == 0 && pl.root != nil {
		owner.typ = pl.root.Type()
	} else if n > 0 && pl.steps[n-1].field != nil {
		owner.typ = pl.steps[n-1].field.Type()
	}
	return owner, pl.steps[n].field
}
