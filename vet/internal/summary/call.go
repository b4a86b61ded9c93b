package summary

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A scope says which of its callees' events a site is asked for. Restating the others would be most of the work.
type scope int

const (
	everything scope = iota
	underHolds       // those that have holds of their own, and calls of parameters
	callsOnly
)

func (sc scope) has(t target, e *Event) bool {
	return sc == everything || e.Kind == Call || e.Kind == Callback && t.flow == nil ||
		sc == underHolds && len(e.Under) > 1 || sc == underHolds && len(e.Under) == 1 && (!e.Under[0].Met || e.Under[0].On.Class == e.On.Class)
}

func (b *builder) holds(s *site) bool {
	b.context(s)
	return len(s.holds) > 0 || slices.ContainsFunc(s.calls, func(in invocation) bool { return len(in.under) > 0 })
}

// events returns what may happen at s, by the summaries as they stand.
func (b *builder) events(s *site, sc scope) []Event {
	events := slices.Clone(s.own)
	for _, in := range s.calls {
		events = append(events, b.invoke(s, in, sc, 0, nil)...)
	}
	if len(events) == 0 {
		return nil
	}
	b.context(s)
	if !s.decided {
		s.decided = true
		s.when, s.doubtful = b.conditions(s)
		s.assigned = b.assignments(s)
	}
	if s.doubtful {
		return nil
	}
	events = slices.DeleteFunc(events, func(e Event) bool { return contradict(s.assigned, e.When) || contradict(s.when, e.When) })
	for i := range events {
		events[i].enclose(s.holds, s.released, s.when)
	}
	return events
}

// enclose puts e inside code that has the given holds, releases and conditions.
func (e *Event) enclose(holds []Hold, released []flow.Class, when []Condition) {
	kept := slices.DeleteFunc(slices.Clone(holds), func(h Hold) bool {
		return slices.Contains(e.Released, h.On.Class) || slices.Contains(e.Released, flow.Class{}) || !h.On.Class.Known() && len(e.Released) > 0
	})
	e.Under = append(kept, e.Under...)
	for _, c := range released {
		if !slices.Contains(e.Released, c) {
			e.Released = append(slices.Clip(e.Released), c)
		}
	}
	e.When = append(slices.Clip(e.When), when...)
}

// maxNesting bounds the calls of one function argument by another.
const maxNesting = 2

// invoke returns the events of in. If visit is not nil, it is told of each function that is called.
func (b *builder) invoke(s *site, in invocation, sc scope, nesting int, visit func(target, invocation)) []Event {
	pos := s.cursor.Node().Pos()
	targets, param := b.resolve(in.fun, in.method)
	targets = append(targets, in.targets...)
	var events []Event
	if param != nil {
		e := Event{Kind: param.kind, Access: Access{On: param.on}, Method: param.method, Trail: []Step{{Name: types.ExprString(in.fun.expr), pos: pos}}}
		for _, arg := range in.args {
			e.Args = append(e.Args, b.ref(arg))
		}
		events = append(events, e)
	}
	for _, t := range targets {
		if t.dynamic && t.flow != nil && t.flow.Cursor.Contains(s.cursor) {
			continue // A stored function that calls the place where it is kept wraps the one that was there before.
		}
		t.sole = !slices.ContainsFunc(targets, func(other target) bool { return other.function != t.function })
		if !slices.Contains(s.uses, t.function) {
			s.uses = append(s.uses, t.function)
		}
		if visit != nil {
			visit(t, in)
		}
		step := Step{Name: in.name + t.name, InBranch: s.inBranch, pos: pos}
		var args []operand
		for i := range t.events {
			inner := &t.events[i]
			if !sc.has(t, inner) {
				continue
			}
			if args == nil {
				args, t.receiver = b.named(in.args), b.named([]operand{t.receiver})[0]
			}
			e, ok := b.restate(*inner, t, args)
			if !ok {
				continue
			}
			e.Trail = append([]Step{step}, e.Trail...)
			foreign := e.Kind == Callback && t.flow == nil
			if e.Kind != Call && !foreign || inner.On.Param == 0 {
				events = append(events, e)
				continue
			}
			if nesting == maxNesting {
				continue
			}
			back := invocation{fun: t.operand(inner.On.Param, in.args), method: e.Method}
			if foreign {
				if inner.On.Param != 1 {
					continue
				}
				back = invocation{targets: b.callbacks(in.receiver(), *inner)}
			}
			for _, arg := range e.Args {
				back.args = append(back.args, operand{ref: &arg})
			}
			var visitBack func(target, invocation)
			if visit != nil {
				visitBack = func(t target, inner invocation) {
					inner.under = slices.Concat(in.under, e.Under, inner.under)
					visit(t, inner)
				}
			}
			backScope := sc
			if sc == underHolds && len(e.Under) > 0 {
				backScope = everything
			}
			for _, called := range b.invoke(s, back, backScope, nesting+1, visitBack) {
				called.enclose(e.Under, e.Released, e.When)
				called.Trail, called.Awaited = slices.Concat(e.Trail, called.Trail[1:]), called.Awaited || e.Awaited
				events = append(events, called)
			}
		}
	}
	for i := range events {
		events[i].enclose(in.under, nil, nil)
	}
	return events
}

// receiver returns the expression whose method in calls, or nil.
func (in invocation) receiver() ast.Expr {
	if in.method != "" {
		return in.fun.expr
	}
	if sel, ok := ast.Unparen(in.fun.expr).(*ast.SelectorExpr); ok {
		return sel.X
	}
	return nil
}

// named returns operands with their Refs worked out, for the many events that will ask.
func (b *builder) named(operands []operand) []operand {
	named := make([]operand, len(operands))
	for i, o := range operands {
		o.ref = new(b.ref(o))
		named[i] = o
	}
	return named
}

// operand returns what t is given for the parameter that a Ref numbers param.
func (t target) operand(param int, args []operand) operand {
	if t.unbound {
		param++
	}
	switch {
	case param == 1:
		return t.receiver
	case param-2 < len(args):
		return args[param-2]
	}
	return operand{}
}

// restate returns t's event e in the caller's terms, unless the arguments rule it out.
func (b *builder) restate(e Event, t target, args []operand) (Event, bool) {
	restate := func(r flow.Ref) flow.Ref {
		switch {
		case t.via != nil && (r.Param == 1 && !t.unbound || r.Var() != nil):
			return t.via.restate(r, b.ref(t.receiver))
		case r.Param != 0:
			return r.From(b.ref(t.operand(r.Param, args)))
		}
		return r
	}
	if t.dynamic && e.Forked && !t.sole {
		// Which function one object holds says too little about what the next one does.
		return e, false
	}
	inner := e
	e.Dynamic, e.Forked = e.Dynamic || t.dynamic, e.Forked || t.dynamic && !t.sole
	e.On, e.Under, e.Args, e.When = restate(e.On), nil, nil, nil
	if e.Kind == Call && t.via != nil && inner.On.Param == 0 {
		return e, false
	}
	for _, c := range inner.When {
		if c.Of.Param != 0 && c.Of.Path == "" {
			holds, known := b.decide(c, t.operand(c.Of.Param, args))
			if known && !holds {
				return e, false
			} else if known {
				continue
			}
		}
		c.Of = restate(c.Of)
		e.When = append(e.When, c)
	}
	for _, h := range inner.Under {
		h.On = restate(h.On)
		e.Under = append(e.Under, h)
	}
	for _, arg := range inner.Args {
		e.Args = append(e.Args, restate(arg))
	}
	return e, true
}

// A target is a function that a call may reach.
type target struct {
	*function
	receiver operand
	unbound  bool    // it is a method expression, whose receiver is the first argument
	dynamic  bool    // it was found in a field or a variable
	sole     bool    // no other function was found there
	via      *stored // if so, how, unless receiver says that
}

// A parameterCall is a call of a parameter or of a fillable field, which only the callers can resolve.
type parameterCall struct {
	kind   Kind
	on     flow.Ref
	method string
}

// resolve returns what a call of fun, or of that method of fun, runs.
func (b *builder) resolve(fun operand, method string) ([]target, *parameterCall) {
	if fun.expr == nil {
		return nil, nil
	}
	e := ast.Unparen(fun.expr)
	if t, ok := b.static(e, method); ok {
		if t.function == nil {
			return nil, nil
		}
		return []target{t}, nil
	}
	if sel, ok := e.(*ast.SelectorExpr); ok && method == "" {
		if s := b.info.Selections[sel]; s != nil && s.Kind() == types.MethodVal {
			if len(s.Index()) > 1 {
				fields := flow.Fields(s.Recv(), s.Index()[:len(s.Index())-1])
				return b.held(fields[len(fields)-1].Origin(), fields[len(fields)-1].Type(), b.Ref(b.Receiver(sel)), sel.Sel.Name), nil
			}
			e, method = sel.X, sel.Sel.Name
		}
	}
	on := b.ref(operand{expr: e})
	if v := on.Var(); v != nil && on.Path == "" && (v.Kind() == types.ParamVar || v.Kind() == types.RecvVar) && b.Stable(v) {
		return nil, &parameterCall{Call, on, method}
	}
	v := b.variable(e)
	field := b.PlaceOf(e).Class()
	if field != nil && field.Kind() == types.LocalVar && len(b.values[field]) == 1 {
		if from := b.values[field][0].expr; b.fillable(b.PlaceOf(from).Class()) {
			return b.held(v, b.typeOf(e), on, method), &parameterCall{Callback, b.ref(operand{expr: from}), method}
		}
	}
	if b.fillable(field) {
		return b.held(v, b.typeOf(e), on, method), &parameterCall{Callback, on, method}
	}
	return b.held(v, b.typeOf(e), on, method), nil
}

// static returns the function that e, or that method of e, is, if e's syntax and type decide it.
func (b *builder) static(e ast.Expr, method string) (target, bool) {
	if method != "" {
		t := b.typeOf(e)
		if t == nil || types.IsInterface(t) {
			return target{}, false
		}
		obj, index, _ := types.LookupFieldOrMethod(t, true, b.pass.Pkg, method)
		fn, ok := obj.(*types.Func)
		if !ok {
			return target{}, true
		}
		f := b.function(fn)
		if f == nil {
			return target{}, true
		}
		on := b.Ref(b.PlaceOf(e).Select(flow.Fields(t, index[:len(index)-1])...))
		return target{function: f, receiver: operand{expr: e, ref: &on}}, true
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		if _, ok := b.info.TypeOf(e.X).(*types.Signature); ok {
			return b.static(e.X, "")
		}
	case *ast.IndexListExpr:
		return b.static(e.X, "")
	case *ast.SelectorExpr:
		sel := b.info.Selections[e]
		if sel == nil {
			return b.static(e.Sel, "")
		}
		if fn, ok := sel.Obj().(*types.Func); ok && !types.IsInterface(fn.Signature().Recv().Type()) {
			t := target{function: b.function(fn), unbound: sel.Kind() == types.MethodExpr}
			if t.unbound && len(sel.Index()) > 1 {
				return target{}, true
			}
			t.receiver.expr = e.X
			if t.function != nil && !t.unbound && len(sel.Index()) > 1 {
				t.receiver = operand{ref: new(b.Ref(b.Receiver(e)))}
			}
			return t, true
		}
	case *ast.Ident:
		if fn, ok := b.info.Uses[e].(*types.Func); ok {
			return target{function: b.function(fn)}, true
		}
	}
	if _, indexed := ast.Unparen(e).(*ast.IndexExpr); !indexed && b.FuncOf(e) != nil {
		return target{function: b.local[b.FuncOf(e)]}, true
	}
	return target{}, false
}

// function returns fn's summary, or nil if it has none.
func (b *builder) function(fn *types.Func) *function {
	fn = fn.Origin()
	if fn.Pkg() == b.pass.Pkg {
		return b.local[b.Declared(fn)]
	}
	f, ok := b.others[fn]
	if fact := new(funcFact); !ok && fn.Pkg() != nil && b.pass.ImportObjectFact(fn, fact) {
		f = &function{name: fn.Name(), events: fact.Events, joiner: fact.Joins, ops: fact.Ops, yields: fact.Yields}
	}
	b.others[fn] = f
	return f
}
