package summary

import (
	"go/ast"
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file follows a conduit that is inside another package's object, such as an event, a queue or a group of threads.
// That package tells what each method does to the conduit, if its own goroutines take no part, and which waits on it
// are made under a lock. An importer has one conduit for each of its fields that has such an object.

// A Shape is what importers know of a conduit.
type Shape struct {
	Key            flow.Class // the field that has it
	Unbuffered     bool
	Slots          int64 // 1 or 2 if its buffer never holds more, and otherwise 0
	Sent, Streamed bool
	Answered       []Kind // the waits that the package may end by itself
}

// An Op is something that a method does to a conduit of its receiver's.
type Op struct {
	Shape
	Role   Role
	Kind   Kind // of the wait that it makes or ends
	Closes bool
}

// A Role is a way to use a conduit.
type Role int

const (
	Waits Role = iota
	Answers
	Arms    // it adds to a WaitGroup
	Returns // its result is the channel
)

// A ForeignWait is a wait under a lock that only importers can end.
type ForeignWait struct {
	Shape
	Meeting
}

// A part is a conduit inside the object that owner has.
type part struct {
	owner *types.Var
	key   flow.Class
}

// shapes returns the Shape of each conduit that is in a field of this package.
func (b *builder) shapes() map[*conduit]Shape {
	fields := map[*conduit]*types.Var{}
	for v := range b.conduits {
		if c := b.conduitOf(v); v.IsField() && v.Pkg() == b.pass.Pkg && v.Name() != "_" && carriesWaits(v.Type()) && (fields[c] == nil || v.Pos() < fields[c].Pos()) {
			fields[c] = v
		}
	}
	shapes := map[*conduit]Shape{}
	for c, field := range fields {
		shape := Shape{Key: b.classOf(field), Unbuffered: c.unbuffered(), Sent: c.sent, Streamed: c.streamed}
		if len(c.measuredIn) > 0 || slices.ContainsFunc(c.sizes, b.counts) || flow.SyncType(field.Type()) == "Cond" {
			continue
		}
		if b.holdsAtMost(c, 2) {
			shape.Slots = 2
		}
		if b.holdsAtMost(c, 1) {
			shape.Slots = 1
		}
		for _, a := range c.answers {
			// A method that goes on to wait for its own answer leaves nothing to its caller.
			own := !a.forCaller || slices.ContainsFunc(b.local[a.f].events, func(e Event) bool { return e.conduit == c && e.Kind == a.ends })
			if own && !slices.Contains(shape.Answered, a.ends) {
				shape.Answered = append(shape.Answered, a.ends)
			}
		}
		shapes[c] = shape
	}
	return shapes
}

// onReceiver returns the exported method that makes a on a conduit of its receiver's, as a part of its own call.
func (b *builder) onReceiver(a answer) (*flow.Func, bool) {
	f := a.f
	if f.Decl == nil || !f.Decl.Name.IsExported() || f.Decl.Recv == nil || f.Spawned() || a.given {
		return nil, false
	}
	method := b.Declared(b.info.Defs[f.Decl.Name].(*types.Func))
	return method, method != nil && a.on.Var() == method.Sig.Recv() && b.runners(method) == nil
}

// ops returns what f, an exported method, does to its receiver's conduits.
func (b *builder) ops(f *flow.Func, shapes map[*conduit]Shape) []Op {
	var ops []Op
	add := func(c *conduit, op Op) {
		shape, ok := shapes[c]
		if op.Shape = shape; ok && !slices.ContainsFunc(ops, func(old Op) bool { return old.Key == op.Key && old.Role == op.Role && old.Kind == op.Kind }) {
			ops = append(ops, op)
		}
	}
	if results := f.Sig.Results(); results.Len() > 0 && flow.IsChannel(results.At(0).Type()) {
		add(b.conduitOf(results.At(0)), Op{Role: Returns})
	}
	for _, e := range b.local[f].events {
		if (e.Kind == Send || e.Kind == Receive) && e.On.Param == 1 && !e.cancellable() && !e.occasional && len(e.When) == 0 && !slices.Contains(shapes[e.conduit].Answered, e.Kind) {
			add(e.conduit, Op{Role: Waits, Kind: e.Kind})
		}
	}
	for _, x := range b.local[f].armings {
		if len(x.conduit.sizes) == 0 {
			add(x.conduit, Op{Role: Arms})
		}
	}
	for _, a := range b.local[f].answers {
		add(a.conduit, Op{Role: Answers, Kind: a.ends, Closes: a.closes})
	}
	return ops
}

// foreignWaits returns the waits under this package's locks that it leaves to its importers to end.
func (b *builder) foreignWaits(shapes map[*conduit]Shape) []ForeignWait {
	var waits []ForeignWait
	for _, w := range b.heldWaits {
		e := w.Event
		shape, ok := shapes[e.conduit]
		if !ok || slices.Contains(shape.Answered, e.Kind) || e.Kind != Send && e.Kind != Join || w.On.Class.Scope != b.pass.Pkg.Path() ||
			e.cancellable() || e.occasional && !shape.Unbuffered ||
			slices.ContainsFunc(waits, func(old ForeignWait) bool {
				return old.Key == shape.Key && old.On.Class == w.On.Class
			}) {
			continue
		}
		waits = append(waits, ForeignWait{shape, Meeting{portableHold(w.Hold), b.portable(e)}})
	}
	return waits
}

// foreignOps returns what call does to conduits inside another package's object, and the variable that has that object.
func (b *builder) foreignOps(call *ast.CallExpr) ([]Op, flow.Place) {
	method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if !ok || b.info.Selections[method] == nil || b.info.Selections[method].Kind() != types.MethodVal {
		return nil, flow.Place{}
	}
	fn, ok := typeutil.Callee(b.info, call).(*types.Func)
	if !ok || fn.Pkg() == nil || fn.Pkg() == b.pass.Pkg || b.function(fn) == nil || b.function(fn).ops == nil {
		return nil, flow.Place{}
	}
	if owner := b.Receiver(method); owner.Class() != nil {
		return b.function(fn).ops, owner
	}
	return nil, flow.Place{}
}

// inside returns the variable that stands for the conduit of that shape in owner's object.
func (b *builder) inside(owner flow.Place, shape Shape) *types.Var {
	p := part{owner.Class(), shape.Key}
	if b.parts[p] == nil {
		b.parts[p] = types.NewField(p.owner.Pos(), b.pass.Pkg, "_", types.Typ[types.Invalid], false)
		c := b.conduitOf(b.parts[p])
		c.shape, c.sent, c.streamed = &shape, shape.Sent, shape.Streamed
		shared := !p.owner.IsField() || p.owner.Exported()
		c.othersSend = slices.Contains(shape.Answered, Receive) || shared
		c.othersReceive = slices.Contains(shape.Answered, Send)
		b.shaped = append(b.shaped, b.parts[p])
	}
	return b.parts[p]
}

// returnedPart returns the variable for the channel that call takes out of another package's object, or nil.
func (b *builder) returnedPart(call *ast.CallExpr) *types.Var {
	if !flow.IsChannel(b.typeOf(call)) {
		return nil
	}
	ops, owner := b.foreignOps(call)
	if i := slices.IndexFunc(ops, func(op Op) bool { return op.Role == Returns }); i >= 0 {
		return b.inside(owner, ops[i].Shape)
	}
	return nil
}

// readForeignOps reads what call, at s, does to conduits inside another package's object. like is a pattern for its answers.
func (b *builder) readForeignOps(s *site, call *ast.CallExpr, like answer) {
	ops, owner := b.foreignOps(call)
	for _, op := range ops {
		c := b.conduitOf(b.inside(owner, op.Shape))
		switch op.Role {
		case Arms:
			b.arm(s.at.Func, c, call.Pos())
		case Answers:
			a := like
			a.ends, a.closes, a.on, a.onState = op.Kind, op.Closes, b.Ref(owner), b.dependsOnState(s)
			c.streamed = c.streamed || op.Kind == Send && s.at.Loops()
			b.addAnswer(c, a)
		case Waits:
			if s.own == nil {
				s.own = []Event{{Kind: op.Kind, Access: Access{On: b.Ref(owner)}, conduit: c, Trail: []Step{{Name: types.ExprString(call.Fun), pos: call.Pos()}}}}
			}
		}
	}
}

// judgeForeign judges the waits that pkg makes under its locks, by the answers that this package gives.
func (b *builder) judgeForeign(waits []ForeignWait) {
	for _, w := range waits {
		owners := sync.OnceValue(func() int { return b.fieldsWith(w.On.Class) })
		for _, v := range b.shaped {
			c := b.conduitOf(v)
			if c.shape.Key != w.Key || owners() > 1 {
				continue
			}
			m := w.Meeting
			m.Event.conduit = c
			b.inquire(m, nil)
		}
	}
}
