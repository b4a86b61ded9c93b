package vet

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A datum is a field or a package-level variable, with its uses outside tests. A
// field of a struct that is held by value is a datum for each field that holds one.
type datum struct {
	variable, inside *types.Var
	uses             []access
}

// An access is one use of a datum.
type access struct {
	expr     ast.Expr
	at       flow.Point
	use      use
	elements bool       // it reaches the elements of a map or a slice, and only reads the variable itself
	borrowed bool       // it reaches the elements through a local copy, and doesn't touch the variable
	lent     bool       // it reaches them by way of a call
	inner    bool       // it reaches the elements of one of those elements, which is a map
	indexed  bool       // it reaches one element
	updates  bool       // it is a write that builds on the old value
	given    bool       // it assigns a parameter
	constant bool       // it assigns a constant
	clears   bool       // it assigns nil
	adopts   bool       // it assigns the receiver, and so points a part back at its owner
	fills    bool       // it is in a branch that has found it to be zero, or a field of the object to be nil
	object   flow.Place // what has the datum in its own memory
	owner    types.Type // the struct that declares a field
}

// conflicts reports whether a races with w, a write, if nothing keeps them apart.
func (a access) conflicts(w access, variable *types.Var) bool {
	if a.borrowed || w.borrowed {
		return a.elements && w.elements && (a.inner == w.inner || !a.borrowed && a.inner)
	}
	return !w.elements || a.elements && !(w.indexed && isList(variable.Type())) || a.use == write && !a.elements
}

// clash reports whether a and b, two uses of d, race if nothing keeps them apart.
func (d *datum) clash(a, b access) bool {
	return b.use == write && a.conflicts(b, d.variable) || a.use == write && b.conflicts(a, d.variable)
}

// isList reports whether t is a slice or an array, whose elements goroutines can each have to themselves.
func isList(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Slice, *types.Array:
		return true
	}
	return false
}

func isBasic(t types.Type) bool {
	_, ok := t.Underlying().(*types.Basic)
	return ok
}

// setsUp reports whether a, a write, gives a first value.
func (a access) setsUp() bool { return !a.updates && (a.at.Func.SetsUp() || a.at.Func.Makes()) }

// restarts reports whether a is in a method like Start or Open that locks for it, and so expects its object to be in use already.
func (a access) restarts() bool {
	f := a.at.Func
	return f.SetsUp() && !f.Initializes() && f.Sig.Recv() != nil && ast.IsExported(nameOf(f)) && a.at.HoldsAny()
}

// early reports whether a seems to be made only while its object is being made or set up.
// That includes a callback which fills in what the function around it has made.
func (a access) early(p *flow.Package) bool {
	f, root := a.at.Func, a.object.Root()
	fillsResult := f.Literal() && !f.Spawned() && root != nil && root.Kind() == types.LocalVar && p.AlwaysNew(root)
	return fillsResult || f.RunsEarly() && !a.restarts()
}

// inOption reports whether a is made on the argument of a literal that a function like WithTimeout returns, for a constructor to run.
func (a access) inOption() bool {
	f := a.at.Func
	return f.Cursor.ParentEdgeKind() == edge.ReturnStmt_Results && f.Decl != nil && strings.HasPrefix(f.Decl.Name.Name, "With") && f.Param(a.object.Root()) > 1
}

var setter = regexp.MustCompile(`^(Set|Update|Replace|Swap|On)([A-Z]|$)`)

// fixed reports whether d keeps its value while it is in use. What one statement
// fills in is taken to be read only after that, unless that statement is a setter's
// or marks the end. What is cleared and never set again is taken to be unused by then.
func (d *datum) fixed(p *flow.Package) bool {
	writes := slices.DeleteFunc(slices.Clone(d.uses), func(a access) bool {
		return a.use != write || a.setsUp() || a.adopts || a.clears && a.at.Func.TearsDown() || p.Private(a.object, a.at)
	})
	if len(writes) != 1 {
		return len(writes) == 0
	}
	w := writes[0]
	return !w.updates && !setter.MatchString(nameOf(w.at.Func)) && !w.at.Func.TearsDown() && (w.fills || !w.at.Loops()) && !(isBasic(d.variable.Type()) && w.given)
}

// locks returns the locks that are held at some use of d of that kind.
func (d *datum) locks(p *flow.Package, kind use) []*types.Var {
	var locks []*types.Var
	for _, a := range d.uses {
		if (a.use == write) != (kind == write) {
			continue
		}
		for _, lock := range p.Around(a.at) {
			if !slices.Contains(locks, lock) && !p.Private(a.object, a.at) {
				locks = append(locks, lock)
			}
		}
	}
	return locks
}

// usualLock returns the one of locks that most of d's uses hold, or nil. d must be beside it or behind it.
func (d *datum) usualLock(p *flow.Package, locks []*types.Var) (usual *types.Var) {
	most := 0
	for _, lock := range locks {
		n := 0
		for _, a := range d.uses {
			// A lock that the function takes itself says more than one that some caller happens to hold.
			switch {
			case !slices.Contains(p.Around(a.at), lock):
			case a.at.Func.Takes(lock):
				n += 2
			default:
				n++
			}
		}
		if n > most && (d.beside(lock) || d.behind(lock)) {
			usual, most = lock, n
		}
	}
	return usual
}

// beside reports whether lock is in d's struct or the struct around that, or both are the package's.
func (d *datum) beside(lock *types.Var) bool {
	if lock.Kind() == types.PackageVar {
		return cmp.Or(d.inside, d.variable).Kind() == types.PackageVar
	}
	return slices.ContainsFunc(d.uses, func(a access) bool {
		_, beside, _ := a.object.LockOnTheWay(lock)
		return beside
	})
}

// behind reports whether d is in a part that has no lock, which some write reaches through the object that has lock.
func (d *datum) behind(lock *types.Var) bool {
	return slices.ContainsFunc(d.uses, func(a access) bool {
		_, _, ok := a.object.LockOnTheWay(lock)
		return ok && a.use == write && a.owner != nil && !hasLock(a.owner)
	})
}

func hasLock(t types.Type) bool {
	s, ok := flow.Deref(t).Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return flow.IsLock(f.Type()) })
}

// sharedData is an analyzer of its own so that the checks which need its result share one search.
var sharedData = &analysis.Analyzer{
	Name:       "shareddata",
	Doc:        "find the uses of each field and package-level variable",
	Requires:   []*analysis.Analyzer{flow.Analyzer},
	ResultType: reflect.TypeFor[[]*datum](),
	Run:        findData,
}

// findData returns the data that the package declares, in the order of their first use.
func findData(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	loans := &effects{p, pass.TypesInfo, map[*types.Var]use{}}
	var data []*datum
	index := map[[2]*types.Var]*datum{}
	for file := range p.Root.Children() {
		if p.InTest(file.Node().Pos()) || ast.IsGenerated(file.Node().(*ast.File)) {
			continue
		}
		for c := range file.Preorder((*ast.SelectorExpr)(nil), (*ast.Ident)(nil)) {
			e := c.Node().(ast.Expr)
			at, reached := p.At(e)
			field, inner := borrowed(pass.TypesInfo, p, c)
			if field != nil {
				e = field
			}
			v := sharedVariable(pass.TypesInfo, e)
			if v == nil || !reached || v.Pkg() != pass.Pkg || synchronizesItself(v.Type()) {
				continue
			}
			lent := loans.at(c)
			if lent == noUse && passesThrough(pass.TypesInfo, c) {
				continue
			}
			a := access{expr: c.Node().(ast.Expr), borrowed: field != nil, at: at, use: useOf(pass.TypesInfo, c), elements: reachesElements(pass.TypesInfo, c), object: flow.Variable(v)}
			if lent != noUse {
				a.use, a.elements, a.lent = lent, true, true
			}
			if a.use == noUse {
				continue
			}
			a.indexed = c.ParentEdgeKind() == edge.IndexExpr_X
			a.inner = inner || a.indexed && flow.IsMap(pass.TypesInfo.TypeOf(c.Parent().Node().(ast.Expr))) && reachesElements(pass.TypesInfo, c.Parent())
			if a.use == write {
				a.readWrite(pass.TypesInfo, c)
			}
			var inside *types.Var
			if sel, ok := e.(*ast.SelectorExpr); ok {
				a.object, a.owner = p.Receiver(sel), declarer(pass.TypesInfo.Selections[sel])
				inside = a.object.Holder()
				if v := a.object.Copy(); a.elements && v != nil && v.Kind() == types.RecvVar && flow.IsMap(pass.TypesInfo.TypeOf(sel)) {
					a.object = a.object.Original()
				}
			}
			d := index[[2]*types.Var{v, inside}]
			if d == nil {
				d = &datum{variable: v, inside: inside}
				index[[2]*types.Var{v, inside}], data = d, append(data, d)
			}
			d.uses = append(d.uses, a)
		}
	}
	// A use of a whole struct is a use of each of its fields.
	for _, d := range data {
		if whole := index[[2]*types.Var{d.inside}]; whole != nil && d.inside != nil {
			d.uses = append(d.uses, slices.DeleteFunc(slices.Clone(whole.uses), func(a access) bool { return a.lent })...)
		}
	}
	return data, nil
}

// borrowed returns the field that the local variable at c is a copy of, if c uses the elements of that map. inner is set if
// the variable has a map that is one of the field's elements. A function that also assigns to the field has taken the value for itself.
func borrowed(info *types.Info, p *flow.Package, c inspector.Cursor) (field ast.Expr, inner bool) {
	value := p.Definition(c.Node().(ast.Expr))
	if value == nil || !flow.IsMap(info.TypeOf(c.Node().(ast.Expr))) || !reachesElements(info, c) {
		return nil, false
	}
	if element, ok := value.(*ast.IndexExpr); ok {
		value, inner = element.X, true
	}
	sel, ok := value.(*ast.SelectorExpr)
	if !ok || info.Selections[sel] == nil {
		return nil, false
	}
	variable := sharedVariable(info, sel)
	for decl := range c.Enclosing((*ast.FuncDecl)(nil)) {
		for other := range decl.Preorder((*ast.SelectorExpr)(nil)) {
			if sharedVariable(info, other.Node().(ast.Expr)) == variable && (other.ParentEdgeKind() == edge.AssignStmt_Lhs ||
				inner && other.ParentEdgeKind() == edge.CallExpr_Args && useOf(info, other) == write) {
				return nil, false
			}
		}
	}
	return sel, inner
}

// readWrite notes how a, which is at c, writes its variable.
func (a *access) readWrite(info *types.Info, c inspector.Cursor) {
	assign, ok := c.Parent().Node().(*ast.AssignStmt)
	if a.elements || !ok || assign.Tok != token.ASSIGN {
		a.updates = true
		return
	}
	v := sharedVariable(info, c.Node().(ast.Expr))
	value := assign.Rhs[min(c.ParentEdgeIndex(), len(assign.Rhs)-1)]
	call, isCall := value.(*ast.CallExpr)
	for n := range ast.Preorder(value) {
		if isCall && !info.Types[call.Fun].IsBuiltin() && !isList(v.Type()) && !flow.IsMap(v.Type()) {
			break // It wraps the old value, as set-up does with a logger or a reader.
		}
		if e, ok := n.(ast.Expr); ok && sharedVariable(info, e) == v && types.ExprString(e) == types.ExprString(c.Node().(ast.Expr)) {
			a.updates = true
		}
	}
	id, _ := value.(*ast.Ident)
	param, _ := info.Uses[id].(*types.Var)
	a.clears, a.given = info.Types[value].IsNil(), a.at.Func.Param(param) > 1
	a.constant = info.Types[value].Value != nil
	a.adopts = a.at.Func.Param(param) == 1 && isPointer(param.Type()) && !types.Identical(param.Type(), info.TypeOf(objectOf(a.expr)))
	for branch := range c.Enclosing((*ast.IfStmt)(nil)) {
		test, ok := branch.Node().(*ast.IfStmt).Cond.(*ast.BinaryExpr)
		if !ok || test.Op != token.EQL {
			continue
		}
		a.fills = a.fills || info.Types[test.Y].IsNil() && types.ExprString(objectOf(test.X)) == types.ExprString(objectOf(a.expr)) ||
			isZero(info.Types[test.Y]) && types.ExprString(test.X) == types.ExprString(a.expr)
	}
}

// objectOf returns what e selects a field of, or else e.
func objectOf(e ast.Expr) ast.Expr {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		return sel.X
	}
	return e
}

// passesThrough reports whether c is a struct that is named only on the way to one of its fields or methods.
func passesThrough(info *types.Info, c inspector.Cursor) bool {
	_, isStruct := info.TypeOf(c.Node().(ast.Expr)).Underlying().(*types.Struct)
	if !isStruct || c.ParentEdgeKind() != edge.SelectorExpr_X {
		return false
	}
	method, ok := info.Uses[c.Parent().Node().(*ast.SelectorExpr).Sel].(*types.Func)
	return !ok || isPointer(method.Signature().Recv().Type()) && !unsharedTypes.MatchString(method.Signature().Recv().Type().String())
}

func reachesElements(info *types.Info, c inspector.Cursor) bool {
	isMap := flow.IsMap(info.TypeOf(c.Node().(ast.Expr)))
	switch c.ParentEdgeKind() {
	case edge.IndexExpr_X, edge.RangeStmt_X:
		return true
	case edge.CallExpr_Args:
		call := c.Parent().Node().(*ast.CallExpr)
		id, ok := call.Fun.(*ast.Ident)
		return ok && info.Types[id].IsBuiltin() && (isMap || slices.Contains([]string{"copy", "clear"}, id.Name)) || rearranges(typeutil.Callee(info, call))
	case edge.SelectorExpr_X:
		return isMap || unsharedTypes.MatchString(info.TypeOf(c.Node().(ast.Expr)).String())
	}
	return false
}
