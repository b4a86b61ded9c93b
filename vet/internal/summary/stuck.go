package summary

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A Stuck is a wait, under a lock, for code that takes that lock first.
type Stuck struct {
	Meeting
	Takes   Event     // the other side's acquisition
	Answers token.Pos // where it would end the wait
}

type wait struct {
	*site
	Meeting
}

// An answer is an operation that can end a wait.
type answer struct {
	ends  Kind
	on    flow.Ref
	pos   token.Pos
	f     *flow.Func
	at    *flow.Point // nil if it comes when f returns
	start *caller     // the call that gave f the channel, if that is a parameter
}

func (b *builder) findStuck(waits []wait) {
	if len(waits) == 0 {
		return
	}
	answers, unbuffered := b.answers(), b.unbuffered()
	for _, w := range waits {
		if w.Once || !w.Event.On.Class.Known() || w.Event.Kind == Send && !unbuffered[w.Event.On.Class] {
			continue
		}
		// A WaitGroup needs all of its answers. A channel needs any one.
		var found *Stuck
		free := false
		for _, a := range answers[w.Event.On.Class] {
			if a.ends != w.Event.Kind || b.inTest(a.pos) && !b.inTest(w.taken) {
				continue
			}
			if e, ok := b.takesFirst(a, w); !ok {
				free = true
			} else if found == nil {
				found = &Stuck{w.Meeting, e, a.pos}
			}
		}
		if found != nil && (!free || w.Event.Kind == Join) {
			b.out.Stuck = append(b.out.Stuck, *found)
		}
	}
}

// takesFirst returns an acquisition of w's lock on the way to a.
func (b *builder) takesFirst(a answer, w wait) (Event, bool) {
	if a.f == w.at.Func || !a.f.Spawned() {
		return Event{}, false
	}
	for _, s := range b.local[a.f].sites {
		if s.async || a.at != nil && (s.deferred || !s.at.Reaches(*a.at)) || a.at == nil && s.deferred && s.cursor.Node().Pos() < a.pos {
			continue
		}
		for _, e := range b.events(s) {
			if e.Kind != Take || e.Read && w.Read || e.On.Class != w.On.Class {
				continue
			}
			if r := b.Outside(e.On, a.f); a.start != nil && r.Param != 0 {
				e.On = r.From(b.ref(a.start.target.operand(r.Param, a.start.in.args)))
			}
			if e.On.Is(w.On) || beside(e.On, a.on, w.On, w.Event.On) {
				return e, true
			}
		}
	}
	return Event{}, false
}

// beside reports whether each lock is reached from one variable with its channel, and in the same way.
func beside(lock, channel, otherLock, otherChannel flow.Ref) bool {
	way, ok := strings.CutPrefix(channel.Path, lock.Owner())
	otherWay, otherOK := strings.CutPrefix(otherChannel.Path, otherLock.Owner())
	return ok && otherOK && way == otherWay && lock.SameRoot(channel) && otherLock.SameRoot(otherChannel) && !strings.Contains(way, "[")
}

// answers returns the package's sends, receives, closes and calls of Done, by what they are on.
func (b *builder) answers() map[flow.Class][]answer {
	answers := map[flow.Class][]answer{}
	for c := range b.Root.Preorder((*ast.CallExpr)(nil), (*ast.SendStmt)(nil), (*ast.UnaryExpr)(nil), (*ast.RangeStmt)(nil)) {
		n := c.Node()
		a, ok := b.answer(n)
		if loop, isLoop := n.(*ast.RangeStmt); isLoop {
			n = loop.X
		}
		at, reached := b.At(n)
		if !ok || !reached {
			continue
		}
		if a.pos = n.Pos(); a.f == nil {
			if a.f = at.Func; c.ParentEdgeKind() != edge.DeferStmt_Call {
				a.at = &at
			}
		}
		// What a deferred closure does, its function does on returning.
		if callers := b.local[a.f].callers; len(callers) == 1 && callers[0].deferred && a.f.Cursor.Node() != ast.Node(a.f.Decl) {
			a.f, a.at = callers[0].at.Func, nil
		}
		r := b.Outside(a.on, a.f)
		if r.Param == 0 || r.Class.Known() {
			answers[a.on.Class] = append(answers[a.on.Class], a)
			continue
		}
		for _, start := range b.local[a.f].callers {
			a.on, a.start = r.From(b.ref(start.target.operand(r.Param, start.in.args))), &start
			answers[a.on.Class] = append(answers[a.on.Class], a)
		}
	}
	return answers
}

// answer returns the wait that n can end.
func (b *builder) answer(n ast.Node) (answer, bool) {
	if kind, ch := b.channelOp(n); ch != nil {
		return answer{ends: Send + Receive - kind, on: b.ref(operand{expr: ch})}, true
	}
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return answer{}, false
	}
	switch fn := typeutil.Callee(b.info, call).(type) {
	case *types.Builtin:
		if fn.Name() == "close" {
			return answer{ends: Receive, on: b.ref(operand{expr: call.Args[0]})}, true
		}
	case *types.Func:
		sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		if !ok || fn.Pkg() == nil || fn.Pkg().Path() != "sync" || b.info.Selections[sel] == nil {
			break
		}
		switch a := (answer{ends: Join, on: b.Ref(b.Receiver(sel))}); fn.FullName() {
		case "(*sync.WaitGroup).Done":
			return a, true
		case "(*sync.WaitGroup).Go":
			if a.f = b.FuncOf(call.Args[0]); a.f == nil {
				break
			}
			// A method value names the group's object by its receiver.
			if method, ok := ast.Unparen(call.Args[0]).(*ast.SelectorExpr); ok && a.f.Sig.Recv() != nil {
				if rest, ok := a.on.Within(b.Ref(b.Receiver(method))); ok {
					a.on = rest.From(b.Ref(flow.Variable(a.f.Sig.Recv())))
				}
			}
			return a, true
		}
	}
	return answer{}, false
}

// unbuffered returns the channels that the package makes, and never with room in them.
func (b *builder) unbuffered() map[flow.Class]bool {
	unbuffered := map[flow.Class]bool{}
	note := func(on flow.Class, value ast.Expr) {
		if value == nil || b.info.Types[value].IsNil() {
			return
		}
		call, ok := value.(*ast.CallExpr)
		if ok && b.info.Types[call.Fun].IsBuiltin() {
			size := b.info.Types[call.Args[len(call.Args)-1]].Value
			ok = len(call.Args) == 1 || size != nil && constant.Sign(size) == 0
		} else {
			ok = false
		}
		if was, seen := unbuffered[on]; was || !seen {
			unbuffered[on] = ok
		}
	}
	for c := range b.Root.Preorder((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil), (*ast.KeyValueExpr)(nil)) {
		if pair, ok := c.Node().(*ast.KeyValueExpr); ok {
			if v := b.variable(pair.Key); v != nil && v.IsField() && isChannel(v) {
				note(b.Ref(flow.Place{}.Select(v)).Class, pair.Value)
			}
		}
		for target, value := range flow.Assignments(c.Node()) {
			if v := b.variable(target); v != nil && isChannel(v) {
				note(b.ref(operand{expr: target}).Class, value)
			}
		}
	}
	return unbuffered
}

func isChannel(v *types.Var) bool {
	_, ok := v.Type().Underlying().(*types.Chan)
	return ok
}
