package flow

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

const library = "github.com/go-synchronized/synchronized"

// A Verb is what a call does to a lock.
type Verb int

const (
	Other   Verb = iota // notifies or hashes
	Lock                // takes a hold
	Try                 // takes a hold if it returns true or nil
	Unlock              // gives up a hold
	Do                  // calls its last argument with a hold
	Wait                // sleeps until it is notified
	Await               // sleeps until its last argument returns true
	Inquire             // asserts or asks whether the lock is held
)

var verbs = map[string]Verb{
	"Lock": Lock, "RLock": Lock, "Enter": Lock,
	"TryLock": Try, "TryRLock": Try, "TryEnter": Try,
	"LockContext": Try, "RLockContext": Try, "EnterContext": Try,
	"Acquire": Try, "TryAcquire": Try,
	"Unlock": Unlock, "RUnlock": Unlock, "Exit": Unlock,
	"Do": Do, "DoContext": Do, "DoAll": Do,
	"Wait": Wait, "WaitContext": Wait, "Await": Await,
	"AssertHeld": Inquire, "HoldCount": Inquire, "ReadHoldCount": Inquire,
	"Notify": Other, "NotifyAll": Other, "IdentityHash": Other,
}

// An Op is a call of a lock's method, or of a function on an object's monitor.
type Op struct {
	Verb    Verb
	Name    string // of the function or method
	Targets []Target
	Object  bool // the targets are arguments that name any object's monitor

	read      bool
	reentrant bool
	release   string // what to call to give up a hold
}

// A Target is a lock that an Op is applied to.
type Target struct {
	Place Place
	Expr  ast.Expr // the receiver or the object; nil when DoAll's objects aren't written out
	Text  string   // what to call it in a report
}

// lockType returns the name of t if t, or what it points to, is a lock of sync or of the library.
func lockType(t types.Type) string {
	named, ok := types.Unalias(Deref(t)).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	switch name := named.Obj().Name(); named.Obj().Pkg().Path() + "." + name {
	case "sync.Mutex", "sync.RWMutex", "sync.Locker", library + "/queued.SpinLock", library + ".Keyed",
		library + ".Mutex", library + ".RWMutex", library + ".Monitor", library + ".RWMonitor":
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
		if m := sel.Obj(); m.Name() == "monitor" && m.Pkg().Path() == library {
			return Fields(t, sel.Index()[:len(sel.Index())-1]), true
		}
	}
	return nil, false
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
	name := fn.Name()
	op := Op{Verb: verb, Name: name, read: name == "RUnlock" || strings.Contains(name, "RLock")}
	op.release = "Unlock"
	if op.read {
		op.release = "RUnlock"
	}
	args := call.Args
	if strings.HasSuffix(name, "Context") || name == "DoAll" || name == "Acquire" {
		args = args[min(1, len(args)):]
	}
	recv := fn.Signature().Recv()
	sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if recv != nil && (sel == nil || p.info.Selections[sel].Kind() != types.MethodVal) ||
		len(call.Args) != fn.Signature().Params().Len() {
		return Op{}, false
	}
	switch {
	case recv != nil && IsLock(recv.Type()):
		kind := lockType(recv.Type())
		op.reentrant = kind == "Keyed" || strings.HasSuffix(kind, "Monitor")
		t := Target{p.Receiver(sel), sel.X, types.ExprString(sel.X)}
		if kind == "Keyed" {
			t.Place = t.Place.then(p.index(args[0]), Deref(recv.Type()))
			t.Text += "[" + types.ExprString(args[0]) + "]"
		}
		if strings.HasSuffix(name, "Acquire") {
			op.reentrant, op.release = false, "its release function"
		}
		op.Targets = []Target{t}
	case fn.Pkg().Path() == library && (recv == nil || strings.HasSuffix(recv.Type().String(), ".Owner")):
		op.Object, op.reentrant, op.release = true, true, "Exit"
		op.Targets = p.objects(args[0], name == "DoAll")
	default:
		return Op{}, false
	}
	return op, true
}

// releaseOf returns what a call of e does, if e is the function that Keyed.Acquire returned.
func (p *Package) releaseOf(e ast.Expr) (Op, bool) {
	id, _ := ast.Unparen(e).(*ast.Ident)
	if v, ok := p.info.Uses[id].(*types.Var); ok {
		b, _ := p.only(v)
		_, isFunc := v.Type().(*types.Signature)
		if call, ok := b.value.(*ast.CallExpr); ok && isFunc {
			if op, ok := p.OpOf(call); ok && op.Verb == Try {
				op.Verb = Unlock
				return op, true
			}
		}
	}
	return Op{}, false
}

func (p *Package) objects(arg ast.Expr, many bool) []Target {
	list := []ast.Expr{arg}
	if many {
		lit, ok := ast.Unparen(arg).(*ast.CompositeLit)
		if !ok {
			return []Target{{Text: types.ExprString(arg)}}
		}
		list = lit.Elts
	}
	var targets []Target
	for _, e := range list {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			e = pair.Value
		}
		fields, _ := MonitorOf(p.info.TypeOf(e))
		targets = append(targets, Target{p.PlaceOf(e).Select(fields...), e, types.ExprString(e)})
	}
	return targets
}
