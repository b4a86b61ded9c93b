package flow

import (
	"cmp"
	"go/ast"
	"go/types"
	"iter"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// Library is the import path of package synchronized.
const Library = "github.com/go-synchronized/synchronized"

// A Verb is what a call does to a lock.
type Verb int

const (
	Other   Verb = iota // notifies or hashes
	Lock                // takes a hold
	Try                 // takes a hold if it returns true or nil
	Unlock              // gives up a hold
	Do                  // calls its function with a hold
	Visit               // takes a hold and gives it up
	Wait                // sleeps until it is notified
	Await               // sleeps until its last argument returns true
	Inquire             // asserts or asks whether the lock is held
)

var verbs = map[string]Verb{
	"Lock": Lock, "RLock": Lock, "Enter": Lock,
	"TryLock": Try, "TryRLock": Try, "TryEnter": Try,
	"LockContext": Try, "RLockContext": Try, "EnterContext": Try,
	"Acquire": Try, "TryAcquire": Try, "RAcquire": Try, "TryRAcquire": Try,
	"Unlock": Unlock, "RUnlock": Unlock, "Exit": Unlock,
	"Do": Do, "DoContext": Do, "DoAll": Do, "DoSet": Do,
	"RDo": Do, "RDoContext": Do, "Get": Do, "When": Do, "Repair": Do, "DoBoth": Do,
	"Load": Visit, "Store": Visit,
	"Wait": Wait, "WaitContext": Wait, "Await": Await,
	"AssertHeld": Inquire, "AssertRHeld": Inquire, "HoldCount": Inquire, "ReadHoldCount": Inquire,
	"Notify": Other, "NotifyAll": Other, "IdentityHash": Other,
}

var readName = regexp.MustCompile(`^(Try|Assert)?R(Lock|Unlock|Do|Acquire|Held)`)

// An Op is a call of a lock's method, or of a function on an object's monitor.
type Op struct {
	Verb    Verb
	Name    string // of the function or method
	Targets []Target
	Object  bool       // the targets are arguments that name any object's monitor
	Bodies  []ast.Expr // the functions that it calls with the holds
}

// A Target is a lock that an Op is applied to.
type Target struct {
	Place Place
	Expr  ast.Expr // the receiver or the object; nil when DoAll's objects aren't written out
	Text  string   // what to call it in a report

	Read      bool
	Reentrant bool
	Own       bool   // it is an argument of DoAll that stands for itself, not for its monitor
	release   string // what to call to give up a hold
}

// lockType returns the name of t if t, or what it points to, is a lock of sync or of the library.
func lockType(t types.Type) string {
	named, ok := types.Unalias(Deref(t)).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	if path := named.Obj().Pkg().Path(); path != "sync" && path != Library && path != Library+"/sync" && path != Library+"/queued" {
		return homeMade(named)
	}
	switch name := named.Obj().Name(); named.Obj().Pkg().Path() + "." + name {
	case "sync.Mutex", "sync.RWMutex", "sync.Locker", Library + "/queued.SpinLock",
		Library + "/sync.Mutex", Library + "/sync.RWMutex",
		Library + ".Keyed", Library + ".RWKeyed", Library + ".Guarded",
		Library + ".Mutex", Library + ".RWMutex", Library + ".Monitor", Library + ".RWMonitor":
		return name
	}
	return ""
}

// homeMade returns "Mutex" if t is some other package's mutex: it is named like one, and declares Lock and Unlock.
func homeMade(t *types.Named) string {
	name := t.Obj().Name()
	if !strings.Contains(name, "utex") && !strings.HasSuffix(name, "Lock") || specialName.MatchString(name) {
		return ""
	}
	declared, methods := 0, t.Methods()
	if iface, ok := t.Underlying().(*types.Interface); ok {
		methods = iface.ExplicitMethods()
	}
	for m := range methods {
		if (m.Name() == "Lock" || m.Name() == "Unlock") && m.Signature().Params().Len()+m.Signature().Results().Len() == 0 {
			declared++
		}
	}
	if declared < 2 {
		return ""
	}
	return "Mutex"
}

// specialName matches the names of locks whose holder may be able to take them again.
var specialName = regexp.MustCompile(`(?i)re-?entr|recurs|no-?op|fake|mock|dummy|null`)

// ourLock is lockType for the library's locks alone.
func ourLock(t types.Type) string {
	if name := lockType(t); name != "" && strings.TrimSuffix(types.Unalias(Deref(t)).(*types.Named).Obj().Pkg().Path(), "/sync") == Library {
		return name
	}
	return ""
}

// IsLock reports whether t, or what it points to, is a lock.
func IsLock(t types.Type) bool { return lockType(t) != "" }

// MonitorOf returns the embedded fields that lead from t to its Monitor, if t's
// method set has a Monitor's.
func MonitorOf(t types.Type) ([]*types.Var, bool) {
	for sel := range types.NewMethodSet(t).Methods() {
		if m := sel.Obj(); m.Name() == "monitor" && m.Pkg().Path() == Library {
			return Fields(t, sel.Index()[:len(sel.Index())-1]), true
		}
	}
	return nil, false
}

// LockedPart returns the embedded fields that lead from an object of type t to
// the part whose monitor it shares: its Monitor, or its innermost base.
func LockedPart(t types.Type) []*types.Var {
	if fields, ok := MonitorOf(t); ok {
		return fields
	}
	if bases := Bases(Deref(t)); len(bases) == 1 {
		return bases[0]
	}
	return nil
}

// Bases returns the way to each innermost type that t embeds by value, locks and types of size zero aside.
func Bases(t types.Type) [][]*types.Var {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	var bases [][]*types.Var
	for f := range s.Fields() {
		if !f.Embedded() || Deref(f.Type()) != f.Type() || types.IsInterface(f.Type()) || Empty(f.Type()) || IsLock(f.Type()) {
			continue
		}
		inner := Bases(f.Type())
		if inner == nil {
			inner = [][]*types.Var{nil}
		}
		for _, way := range inner {
			bases = append(bases, append([]*types.Var{f}, way...))
		}
	}
	return bases
}

// Empty reports whether t's size is zero, whatever its type arguments.
func Empty(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return t.Len() == 0 || Empty(t.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !Empty(f.Type()) })
	}
	return false
}

// OpOf returns what call does to a lock, if it is one of the calls that we know.
func (p *Package) OpOf(call *ast.CallExpr) (Op, bool) {
	fn, ok := typeutil.Callee(p.info, call).(*types.Func)
	if !ok || fn.Pkg() == nil {
		return p.releaseOf(call.Fun)
	}
	verb, ok := verbs[fn.Name()]
	if !ok {
		return Op{}, false
	}
	recv := fn.Signature().Recv()
	sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if recv != nil && (sel == nil || p.info.Selections[sel] == nil || p.info.Selections[sel].Kind() != types.MethodVal) ||
		len(call.Args) != fn.Signature().Params().Len() {
		return Op{}, false
	}
	name := fn.Name()
	op := Op{Verb: verb, Name: name}
	args := call.Args
	if len(args) > 0 && IsContext(fn.Signature().Params().At(0).Type()) {
		args = args[1:]
	}
	switch {
	case name == "When":
		op.Bodies = args
	case (verb == Do || verb == Await) && len(args) > 0:
		op.Bodies = args[len(args)-1:]
	}
	switch {
	case recv != nil && IsLock(recv.Type()):
		if !inSync(fn) && fn.Pkg().Path() != Library+"/queued" && (verb != Lock && verb != Unlock && verb != Try || len(call.Args) > 0) {
			return Op{}, false // Of a home-made lock's methods, only those that sync has are known.
		}
		op.Targets = p.receivers(sel, lockType(recv.Type()), args)
	case recv != nil && p.standsForLock(fn, sel):
		op.Targets = p.receivers(sel, "Mutex", args)
		if name == "Lock" || name == "Unlock" {
			if way := sharedLock(p.info.TypeOf(sel.X)); way != nil {
				op.Targets[0].Place = p.PlaceOf(sel.X).Select(way...)
			}
		}
		op.Targets[0].Read = op.Targets[0].Read && hasPlainMethod(p.info.TypeOf(sel.X), "RUnlock")
		if !op.Targets[0].Read {
			op.Targets[0].release = "Unlock"
		}
	case fn.Pkg().Path() == Library && name == "DoBoth":
		for _, e := range args[:2] {
			op.Targets = append(op.Targets, Target{Place: p.PlaceOf(e), Expr: e, Text: strings.TrimPrefix(types.ExprString(e), "&")})
		}
	case fn.Pkg().Path() == Library && (recv == nil || strings.HasSuffix(recv.Type().String(), ".Owner")) && len(args) > 0:
		op.Object = true
		op.Targets = p.objects(args[0], name)
	default:
		return Op{}, false
	}
	return op, true
}

// standsForLock reports whether fn, selected by sel, is the Lock or the Unlock of a value whose
// code the package doesn't show: an interface, or another package's type. That value is then the lock.
func (p *Package) standsForLock(fn *types.Func, sel *ast.SelectorExpr) bool {
	t := p.info.TypeOf(sel.X)
	return slices.Contains([]string{"Lock", "RLock", "Unlock", "RUnlock"}, fn.Name()) && p.byObject[fn.Origin()] == nil &&
		hasPlainMethod(t, fn.Name()) && hasPlainMethod(t, "Lock") && hasPlainMethod(t, "Unlock") && !specialName.MatchString(fn.Signature().Recv().Type().String())
}

// sharedLock returns the fields that lead from t to an embedded lock, if t has its Lock and its Unlock
// from two types on the way there. Each of those adds to one method, and both work on that lock.
func sharedLock(t types.Type) []*types.Var {
	_, locks, _ := types.LookupFieldOrMethod(t, true, nil, "Lock")
	_, unlocks, _ := types.LookupFieldOrMethod(t, true, nil, "Unlock")
	obj, index, _ := types.LookupFieldOrMethod(t, true, nil, "TryLock")
	if try, ok := obj.(*types.Func); !ok || !IsLock(try.Signature().Recv().Type()) || len(locks) == len(unlocks) {
		return nil
	}
	return Fields(t, index[:len(index)-1])
}

// ForeignLock returns the Lock method of pl, if pl is no lock itself but stands for one.
func (pl Place) ForeignLock() *types.Func {
	if pl.typ == nil || IsLock(pl.typ) {
		return nil
	}
	obj, _, _ := types.LookupFieldOrMethod(pl.typ, true, nil, "Lock")
	method, _ := obj.(*types.Func)
	return method
}

// hasPlainMethod reports whether a variable of type t has a method of that name with no parameters or results.
func hasPlainMethod(t types.Type, name string) bool {
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	m, ok := obj.(*types.Func)
	return ok && m.Signature().Params().Len()+m.Signature().Results().Len() == 0
}

// receivers returns the targets of a method of a lock of the given kind.
func (p *Package) receivers(method *ast.SelectorExpr, kind string, args []ast.Expr) []Target {
	name := method.Sel.Name
	t := Target{Place: p.Receiver(method), Expr: method.X, Text: types.ExprString(method.X), release: "Unlock"}
	t.Reentrant = strings.HasSuffix(kind, "Keyed") || strings.HasSuffix(kind, "Monitor")
	t.Read = readName.MatchString(name)
	if t.Read {
		t.release = "RUnlock"
	}
	if strings.HasSuffix(name, "Acquire") {
		t.Reentrant, t.release = false, itsFunction
	}
	if !strings.HasSuffix(kind, "Keyed") {
		return []Target{t}
	}
	var targets []Target
	add := func(keys ...ast.Expr) {
		for _, key := range keys {
			one := t
			one.Place = t.Place.then(p.index(key), Deref(t.Place.typ))
			one.Text += "[" + types.ExprString(key) + "]"
			targets = append(targets, one)
		}
	}
	switch name {
	case "DoAll":
		add(Elements(args[0])...)
	case "DoSet":
		add(Elements(args[0])...)
		t.Read = true
		add(Elements(args[1])...)
	default:
		add(args[0])
	}
	return targets
}

// Elements returns the elements of a list that is written out, or else the list itself.
func Elements(list ast.Expr) []ast.Expr {
	if id, ok := list.(*ast.Ident); ok && id.Name == "nil" {
		return nil
	}
	lit, ok := ast.Unparen(list).(*ast.CompositeLit)
	if !ok {
		return []ast.Expr{list}
	}
	elements := slices.Clone(lit.Elts)
	for i, e := range elements {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			elements[i] = pair.Value
		}
	}
	return elements
}

// itsFunction is what gives up a hold that came with a function for that.
const itsFunction = "its release function"

// releaseOf returns what a call of e does, if e is the function that Keyed.Acquire has returned, or a helper: see releaser.go.
func (p *Package) releaseOf(e ast.Expr) (Op, bool) {
	e = ast.Unparen(e)
	call, ok := cmp.Or(p.Definition(e), e).(*ast.CallExpr)
	if !ok {
		return Op{}, false
	}
	if _, isFunc := p.info.TypeOf(e).Underlying().(*types.Signature); !isFunc {
		return Op{}, false
	}
	if t, ok := p.lentBy(call); ok {
		return Op{Verb: Unlock, Targets: []Target{t}}, true
	}
	op, ok := p.OpOf(call)
	if !ok || op.Verb != Try {
		return Op{}, false
	}
	op.Verb = Unlock
	return op, true
}

// objects returns the targets of the object function of that name.
func (p *Package) objects(arg ast.Expr, name string) []Target {
	list := []ast.Expr{arg}
	if name == "DoAll" {
		if _, ok := ast.Unparen(arg).(*ast.CompositeLit); !ok {
			return []Target{{Text: types.ExprString(arg), Reentrant: true}}
		}
		list = Elements(arg)
	}
	var targets []Target
	for _, e := range list {
		t := Target{Place: p.PlaceOf(e), Expr: e, Text: types.ExprString(e), Reentrant: true, release: "Exit"}
		if strings.HasSuffix(strings.ToLower(name), "lock") {
			t.release = "Unlock"
		}
		kind := ourLock(p.info.TypeOf(e))
		if rw := p.readSide(e); rw != nil {
			t.Place, t.Text, t.Read = p.Receiver(rw), types.ExprString(rw.X), true
			kind = ourLock(t.Place.typ)
		}
		if name == "DoAll" && (kind == "Mutex" || kind == "RWMutex" || kind == "RWMonitor") {
			t.Own, t.Reentrant = true, kind == "RWMonitor"
		} else {
			t.Place = t.Place.Select(LockedPart(p.info.TypeOf(e))...)
		}
		targets = append(targets, t)
	}
	return targets
}

// readSide returns the method, if e is a call of a lock's RLocker.
func (p *Package) readSide(e ast.Expr) *ast.SelectorExpr {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && sel.Sel.Name == "RLocker" &&
			p.info.Selections[sel] != nil && IsLock(p.Receiver(sel).typ) {
			return sel
		}
	}
	return nil
}

// Does reports whether stmt is a call that does that to a lock.
func (p *Package) Does(stmt ast.Node, verb Verb) bool {
	if stmt, ok := stmt.(*ast.ExprStmt); ok {
		if call, ok := stmt.X.(*ast.CallExpr); ok {
			op, ok := p.OpOf(call)
			return ok && op.Verb == verb
		}
	}
	return false
}

// Ops yields the package's calls of locks, in source order.
func (p *Package) Ops() iter.Seq2[*ast.CallExpr, Op] {
	return func(yield func(*ast.CallExpr, Op) bool) {
		for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
			call := c.Node().(*ast.CallExpr)
			if op, ok := p.OpOf(call); ok && !yield(call, op) {
				return
			}
		}
	}
}
