package summary

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A site is a place in a function where events can happen.
type site struct {
	cursor   inspector.Cursor
	at       flow.Point
	async    bool // on a new goroutine
	deferred bool
	inBranch bool
	own      []Event
	calls    []invocation
	uses     []*function // the summaries that its events depend on

	// These are filled in by context, since most sites have no events.
	known    bool
	holds    []Hold
	released []flow.Class
	decided  bool // when, assigned and doubtful are set
	when     []Condition
	assigned []Condition // what the function has just made so, which its callers have no say in
	doubtful bool
	private  map[*types.Var]bool
	needs    *[]Event
}

// An invocation is a call, written or implied, of a function or of a value's method.
type invocation struct {
	fun    operand
	method string
	args   []operand
	under  []Hold // what is taken around it
	name   string // what to call it in a report, if not the callee's name

	targets []target // what it runs, if fun doesn't say
}

// An operand is a value. It has no expression when it comes from a callee's summary.
type operand struct {
	expr    ast.Expr
	ref     *flow.Ref
	omitted bool // it is a variadic parameter that is given nothing
}

func (b *builder) ref(o operand) flow.Ref {
	switch {
	case o.ref != nil:
		return *o.ref
	case o.expr == nil:
		return flow.Ref{}
	}
	return b.Ref(b.PlaceOf(o.expr))
}

func (b *builder) findSites() {
	for _, f := range b.funcs {
		if !f.Literal() {
			b.local[f].yields = b.findYields(f)
		}
	}
	for c := range b.preorder((*ast.CallExpr)(nil), (*ast.SendStmt)(nil), (*ast.UnaryExpr)(nil), (*ast.RangeStmt)(nil)) {
		n := c.Node()
		if loop, ok := n.(*ast.RangeStmt); ok {
			n = loop.X
		}
		at, reached := b.At(n)
		if !reached {
			continue
		}
		s := &site{cursor: c, at: at, inBranch: inBranch(c, at.Func)}
		s.async, s.deferred = c.ParentEdgeKind() == edge.GoStmt_Call, c.ParentEdgeKind() == edge.DeferStmt_Call
		if call, ok := c.Node().(*ast.CallExpr); ok {
			b.readCall(s, call)
		} else {
			b.readChannelOp(s)
			b.readIteration(s)
		}
		if len(s.own)+len(s.calls) > 0 {
			b.local[at.Func].sites = append(b.local[at.Func].sites, s)
		}
	}
	for c := range b.preorder((*ast.AssignStmt)(nil), (*ast.KeyValueExpr)(nil)) {
		if pair, ok := c.Node().(*ast.KeyValueExpr); ok {
			b.readMake(pair.Key, pair.Value)
		}
		for target, value := range flow.Assignments(c.Node()) {
			b.readMake(target, value)
			b.readPublication(target, value)
		}
	}
	for _, f := range b.funcs {
		for _, s := range b.local[f].sites {
			b.settleWait(s)
			if len(s.own) == 1 && s.own[0].Kind == Take && !s.own[0].Read && s.own[0].On.Class.Known() && !f.SetsUp() {
				b.written[s.own[0].On.Class] = true
			}
		}
	}
}

// inBranch reports whether only some runs of f, or turns of its loop, come to c.
func inBranch(c inspector.Cursor, f *flow.Func) bool {
	for ; c != f.Cursor; c = c.Parent() {
		switch c.ParentEdgeKind() {
		case edge.IfStmt_Body, edge.IfStmt_Else, edge.CaseClause_Body, edge.CommClause_Body:
			return true
		}
	}
	return false
}

// readMake notes an assignment of a new channel, or of a runner that is made with its work.
func (b *builder) readMake(target, value ast.Expr) {
	call, ok := value.(*ast.CallExpr)
	if !ok {
		return
	}
	if b.builtin(call) != "make" || !flow.IsChannel(b.info.TypeOf(call)) {
		b.giveWork(target, call)
		return
	}
	if at, reached := b.At(call); reached {
		b.arm(at.Func, b.conduitOf(b.variable(target)), call.Pos())
	}
}

// readPublication notes an assignment that puts a channel that its function has made where others can find it.
func (b *builder) readPublication(target, value ast.Expr) {
	if call, ok := value.(*ast.CallExpr); ok && b.builtin(call) == "append" {
		value = call.Args[len(call.Args)-1]
	}
	made, ok := b.Definition(value).(*ast.CallExpr)
	if !ok || b.builtin(made) != "make" || !flow.IsChannel(b.info.TypeOf(made)) || !lasting(b.variable(target)) {
		return
	}
	if at, reached := b.At(made); reached {
		b.arm(at.Func, b.conduitOf(b.variable(value)), value.Pos())
	}
}

func (b *builder) readCall(s *site, call *ast.CallExpr) {
	step := func() []Step {
		return []Step{{Name: types.ExprString(call.Fun), InBranch: s.inBranch, pos: call.Pos()}}
	}
	if op, ok := b.OpOf(call); ok {
		var holds []Hold
		for _, t := range op.Targets {
			a := b.access(t.Place, t.Read, t.Reentrant)
			if op.Verb == flow.Do || op.Verb == flow.Visit || op.Verb == flow.Lock && !s.deferred ||
				op.Verb == flow.Try && !strings.HasPrefix(op.Name, "Try") {
				s.own = append(s.own, Event{Access: a, Trail: step()})
			}
			if op.Verb == flow.Do {
				holds = append(holds, Hold{Access: a, Text: t.Text, taken: call.Pos()})
			}
		}
		for _, body := range op.Bodies {
			s.calls = append(s.calls, invocation{fun: operand{expr: body}, under: holds})
		}
		return
	}
	if b.info.Types[call.Fun].IsType() {
		return
	}
	complete := b.readWaitCall(s, call)
	switch {
	case complete:
	case b.SyncCall(call) == "Once.Do":
		sel := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		a := Access{On: b.Ref(b.Receiver(sel)), Once: true}
		a.Final = closerName.MatchString(a.On.Tail) || s.at.Func.Decl != nil && closerName.MatchString(s.at.Func.Decl.Name.Name)
		s.own = []Event{{Access: a, Trail: step()}}
		s.calls = []invocation{{fun: operand{expr: call.Args[0]}, under: []Hold{{Access: a, Text: types.ExprString(sel.X), taken: call.Pos()}}}}
	case b.StartsGoroutine(call):
		s.async, s.calls = true, []invocation{{fun: operand{expr: call.Args[len(call.Args)-1]}}}
	default:
		s.calls = append(b.formatted(call), b.visited(call)...)
		// Most calls are of other packages' functions that have no events.
		if t, ok := b.static(call.Fun, ""); !ok || t.function != nil {
			s.calls = append(s.calls, invocation{fun: operand{expr: call.Fun}, args: b.operands(call)})
		}
	}
}

// visitorName matches the names of functions that are done with their function argument when they return.
var visitorName = regexp.MustCompile(`^(Range|ForEach|Each|Walk|Visit|Iter|Ascend|Descend)|^(View|Update|Retry|Transaction|Slice|SliceStable)$`)

// retrierName matches those of the usual retry packages, which take the function first and wrap it where no summary can follow.
var retrierName = regexp.MustCompile(`^Retry(Notify|WithData|NotifyWithData)?$`)

// visited returns the call of a function argument of call, if the callee is named for making that, and its own code doesn't show it.
func (b *builder) visited(call *ast.CallExpr) []invocation {
	i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return b.FuncOf(arg) != nil })
	if i < 0 {
		return nil
	}
	fn, ok := typeutil.Callee(b.info, call).(*types.Func)
	if !ok || fn.Pkg() == b.pass.Pkg && b.Declared(fn.Origin()) != nil {
		return nil
	}
	// One that has no outcome to return may only queue its function.
	callee, returns := b.function(fn), fn.Signature().Results().Len() > 0
	var fun ast.Expr
	switch last := call.Args[len(call.Args)-1]; {
	case retrierName.MatchString(fn.Name()) && returns && (callee == nil || !callee.callsParam(i)):
		fun = call.Args[i]
	case visitorName.MatchString(fn.Name()) && (returns || fn.Name() != "Update") && callee == nil && b.FuncOf(last) != nil:
		fun = last
	default:
		return nil
	}
	return []invocation{{fun: operand{expr: fun}, name: fn.Name() + "'s call of "}}
}

// callsParam reports whether f's summary has a call of its ith argument.
func (f *function) callsParam(i int) bool {
	return slices.ContainsFunc(f.events, func(e Event) bool { return e.Kind == Call && e.On.Param == i+2 })
}

// arguments returns those that are each one parameter's.
func (b *builder) arguments(call *ast.CallExpr) []operand {
	sig, ok := b.info.TypeOf(call.Fun).Underlying().(*types.Signature)
	if !ok {
		return nil
	}
	n := sig.Params().Len()
	if sig.Variadic() {
		n--
	}
	if len(call.Args) < n {
		return nil
	}
	args := make([]operand, n)
	for i := range args {
		args[i].expr = call.Args[i]
	}
	return args
}

// operands is arguments, with one more if a variadic parameter is given nothing.
func (b *builder) operands(call *ast.CallExpr) []operand {
	args := b.arguments(call)
	sig, ok := b.info.TypeOf(call.Fun).Underlying().(*types.Signature)
	spread := len(call.Args) == 1 && b.typeOf(call.Args[0]) != b.info.TypeOf(call.Args[0]) // One call gives all the arguments.
	if ok && sig.Variadic() && len(call.Args) == sig.Params().Len()-1 && !spread {
		args = append(args, operand{omitted: true})
	}
	return args
}

// context works out what holds at s.
func (b *builder) context(s *site) {
	if s.known {
		return
	}
	s.known = true
	if s.async {
		return
	}
	at := s.at
	if s.deferred {
		at = at.Deferred()
	}
	released := b.Released(at)
	for _, h := range b.Holds(at) {
		s.holds = append(s.holds, b.hold(h))
	}
	s.holds = append(s.holds, b.iterating(s)...)
	if s.deferred {
		if call := s.cursor.Node().(*ast.CallExpr); b.FuncOf(call.Fun).Acquires() {
			// The state is the one after the call, in which what the call takes is held.
			s.holds, s.released = nil, []flow.Class{{}}
		} else if f := b.FuncOf(call.Fun); f != nil {
			// What the call releases is held until then.
			for _, h := range b.Holds(s.at) {
				if f.Releases(h.Place.Class()) && !slices.ContainsFunc(s.holds, func(kept Hold) bool { return kept.Text == h.Text }) {
					s.holds = append(s.holds, b.hold(h))
				}
			}
		}
		released = append(released, b.Released(s.at)...)
	}
	for _, pl := range released {
		class := b.LockRef(pl).Class
		if class.Generic {
			class = flow.Class{} // The callers know it by another name.
		}
		s.released = append(s.released, class)
	}
}

func (b *builder) access(lock flow.Place, read, reentrant bool) Access {
	a := Access{On: b.LockRef(lock), Read: read, Reentrant: reentrant, Locker: lock.Abstract()}
	// Another package's Lock method may only pass the call on to a lock that its other methods take.
	if method := lock.ForeignLock(); method != nil && !reentrant && method.Pkg() != b.pass.Pkg {
		if f := b.function(method); f != nil && len(f.events) == 1 && f.events[0].On.Param == 1 {
			a.On = f.events[0].On.From(b.Ref(lock))
		}
	}
	return a
}

func (b *builder) hold(h flow.Hold) Hold {
	return Hold{Access: b.access(h.Place, h.Read, h.Reentrant), Text: h.Text, Sometimes: h.Sometimes, taken: h.Taken}
}

// private reports whether r is in an object that no other goroutine can have at s.
func (b *builder) private(s *site, r flow.Ref) bool {
	v := r.Var()
	if v == nil {
		return false
	}
	private, ok := s.private[v]
	if !ok {
		if s.private == nil {
			s.private = map[*types.Var]bool{}
		}
		private = !s.async && b.UnderConstruction(v, s.at)
		s.private[v] = private
	}
	return private
}
