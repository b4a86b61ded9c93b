package summary

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file reads the operations on conduits: those that wait, and those that answer a wait.

// An answer is an operation that can end a wait.
type answer struct {
	conduit   *conduit
	ends      Kind
	closes    bool
	forCaller bool // an exported method makes it on its receiver, and no goroutine of the package calls that
	onState   bool // see dependsOnState
	given     bool // a group runs f, whose other callers have nothing to do with it
	offers    bool // it is a case of a select that has a default
	drains    bool // it is a receive that only empties the channel
	forsaken  bool // once it is over, its goroutine may have left a value untaken
	served    bool // it is a call of a helper that receives in a loop
	token     bool // it is a receive of an empty value, as a statement of its own
	on        flow.Ref
	pos       token.Pos
	f         *flow.Func
	at        *flow.Point // nil if it comes when f returns
	site      *site       // nil unless it is the operation itself
}

// serves reports whether a is a receive that does more than empty its channel.
func (a answer) serves() bool { return a.ends == Send && !a.drains }

// shutsDown reports whether a is a close by a function like Close or Stop.
func (a answer) shutsDown() bool { return a.closes && a.f.TearsDown() }

// addAnswer records a, an answer on c.
func (b *builder) addAnswer(c *conduit, a answer) {
	a.conduit = c
	if method, ok := b.onReceiver(a); ok {
		a.forCaller = true
		b.local[method].answers = append(b.local[method].answers, a)
	}
	c.answers = append(c.answers, a)
}

// calledInLoop reports whether f is a helper that is called in a loop, up to maxClimb calls away.
func (b *builder) calledInLoop(f *flow.Func) bool {
	level, seen := []*flow.Func{f}, map[*flow.Func]bool{f: true}
	for range maxClimb {
		var callers []*flow.Func
		for _, g := range slices.DeleteFunc(level, b.Public) {
			for _, c := range g.Calls() {
				if !c.Async && c.Loops() {
					return true
				}
				if !c.Async && !seen[c.Func] {
					seen[c.Func], callers = true, append(callers, c.Func)
				}
			}
		}
		level = callers
	}
	return false
}

// readChannelOp reads the send, the receive or the loop over a channel at s.
func (b *builder) readChannelOp(s *site) {
	kind, ch := b.channelOp(s.cursor.Node())
	if ch == nil {
		return
	}
	c, on := b.channel(ch), b.ref(operand{expr: cmp.Or(b.doneOf(ch), ch)})
	name := "the receive from "
	if kind == Send {
		name, c.sent = "the send on ", true
	}
	// Outside a loop, a receive that gives up at once only drains what is there.
	offers := slices.ContainsFunc(otherClauses(s.cursor), isDefault)
	again := kind == Receive && (s.at.Loops() || b.calledInLoop(s.at.Func))
	if kind == Send || !offers || again {
		_, ranges := s.cursor.Node().(*ast.RangeStmt)
		c.streamed = c.streamed || kind == Receive && ranges || again
		drains := kind == Receive && (s.at.Loops() && len(otherClauses(s.cursor)) == 1 && leavesWhenEmpty(s.cursor) || s.at.Func.TearsDown())
		_, selected := clauseOf(s.cursor)
		token := kind == Receive && !selected && s.cursor.ParentEdgeKind() == edge.ExprStmt_X && flow.Empty(b.info.TypeOf(s.cursor.Node().(ast.Expr)))
		b.addAnswer(c, answer{ends: Send + Receive - kind, offers: offers, drains: drains, token: token, on: on, pos: s.at.Pos(), f: s.at.Func, at: &s.at, site: s})
	}
	s.own = []Event{{Kind: kind, Access: Access{On: on}, conduit: c, Trail: []Step{{Name: name + types.ExprString(ch), pos: s.at.Pos()}}}}
}

// channel returns the conduit of ch, which may be a context's Done.
func (b *builder) channel(ch ast.Expr) *conduit {
	if ctx := b.doneOf(ch); ctx != nil {
		return cmp.Or(b.contextOf(ctx), b.conduitOf(nil))
	}
	return b.conduitOf(b.variable(ch))
}

// channelOp returns the channel that n sends on or receives from, or nil.
func (b *builder) channelOp(n ast.Node) (Kind, ast.Expr) {
	switch n := n.(type) {
	case *ast.SendStmt:
		return Send, n.Chan
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			return Receive, n.X
		}
	case *ast.RangeStmt:
		if flow.IsChannel(b.info.TypeOf(n.X)) {
			return Receive, n.X
		}
	}
	return 0, nil
}

var (
	transferName = regexp.MustCompile(`^(Read|Write|Accept)`)
	deadlineName = regexp.MustCompile(`^Set(Read|Write)?Deadline$`)
)

// readWaitCall reads call if it is an operation on a conduit, and reports whether that is all that it does.
func (b *builder) readWaitCall(s *site, call *ast.CallExpr) bool {
	sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	a := answer{pos: call.Pos(), f: s.at.Func, site: s}
	if !s.deferred {
		a.at = &s.at
	}
	waitOn := func(kind Kind, c *conduit, on flow.Place) {
		s.own = []Event{{Kind: kind, Access: Access{On: b.Ref(on)}, conduit: c, Trail: []Step{{Name: types.ExprString(call.Fun), pos: call.Pos()}}}}
	}
	answers := func(kind Kind, c *conduit, on flow.Place) {
		a.ends, a.on = kind, b.Ref(on)
		b.addAnswer(c, a)
	}
	switch b.builtin(call) {
	case "":
	case "close":
		a.closes = true
		answers(Receive, b.conduitOf(b.variable(call.Args[0])), b.PlaceOf(call.Args[0]))
		return true
	case "len", "cap":
		if flow.IsChannel(b.info.TypeOf(call.Args[0])) && s.cursor.ParentEdgeKind() != edge.CallExpr_Args {
			c := b.channel(call.Args[0])
			c.measuredIn = append(c.measuredIn, s.at.Func)
		}
		return true
	default:
		return true
	}
	if c := b.contextOf(call.Fun); c != nil {
		a.closes = true
		answers(Receive, c, b.PlaceOf(call.Fun))
		return true
	}
	if name := b.SyncCall(call); strings.HasPrefix(name, "WaitGroup.") || strings.HasPrefix(name, "Cond.") || strings.HasPrefix(name, "Semaphore.") {
		on := b.Receiver(sel)
		c := b.conduitOf(on.Class())
		switch name {
		case "WaitGroup.Wait":
			waitOn(Join, c, on)
		case "Cond.Wait":
			waitOn(Sleep, c, on)
			if lock, ok := b.CondLock(on); ok {
				s.own[0].Released = []flow.Class{b.LockRef(lock).Class}
			}
		case "Cond.Signal", "Cond.Broadcast":
			answers(Sleep, c, on)
		case "WaitGroup.Done":
			a.onState = b.dependsOnState(s)
			answers(Join, c, on)
		case "Semaphore.Acquire":
			waitOn(Receive, c, on)
		case "Semaphore.Release":
			c.sent = true
			answers(Receive, c, on)
		case "WaitGroup.Add":
			b.arm(s.at.Func, c, call.Pos())
		case "WaitGroup.Go", "WaitGroup.TryGo":
			b.readGo(call, call.Args[0], c, on)
			return false
		}
		return true
	}
	b.readSpawn(call)
	if sel != nil && b.info.Selections[sel] != nil && b.info.Selections[sel].Kind() == types.MethodVal {
		name := sel.Sel.Name
		b.setsDeadlines = b.setsDeadlines || deadlineName.MatchString(name) && (s.at.Func.Decl == nil || !deadlineName.MatchString(s.at.Func.Decl.Name.Name))
		if (name == "Close" || transferName.MatchString(name)) && b.isConnection(sel.X) || (name == "Close" || b.listensAt(s, name)) && b.isSource(sel.X) {
			on := b.PlaceOf(sel.X)
			if name == "Close" {
				answers(Transfer, b.conduitOf(on.Class()), on)
			} else {
				waitOn(Transfer, b.conduitOf(on.Class()), on)
			}
		} else {
			b.readRunnerCall(s, call, sel)
			b.readForeignOps(s, call, a)
		}
	} else if fn := typeutil.StaticCallee(b.info, call); fn != nil && fn.Pkg() != b.pass.Pkg && !strings.HasPrefix(fn.Name(), "New") &&
		fn.Signature().Results().Len() > 0 && flow.IsError(fn.Signature().Results().At(fn.Signature().Results().Len()-1).Type()) {
		// It may be io.ReadFull, or the like.
		for i, arg := range b.arguments(call) {
			if b.isConnection(arg.expr) && strings.HasPrefix(fn.Signature().Params().At(i).Type().String(), "io.") {
				waitOn(Transfer, b.conduitOf(b.PlaceOf(arg.expr).Class()), b.PlaceOf(arg.expr))
			}
		}
	}
	return false
}

// readGo records work, a function that call has a group run, as an answer, on its return.
func (b *builder) readGo(call *ast.CallExpr, work ast.Expr, c *conduit, group flow.Place) {
	a := answer{ends: Join, given: true, on: b.Ref(group), pos: call.Pos(), f: b.FuncOf(work)}
	if a.f == nil {
		return
	}
	// A method value names the group's object by its receiver.
	if method, ok := ast.Unparen(work).(*ast.SelectorExpr); ok && a.f.Sig.Recv() != nil {
		if rest, ok := a.on.Within(b.Ref(b.Receiver(method))); ok {
			a.on = rest.From(b.Ref(flow.Variable(a.f.Sig.Recv())))
		}
	}
	b.addAnswer(c, a)
}

// isConnection reports whether e is a field with a pipe's end, or a stream or a listener of package net, on which a peer can keep a call waiting.
func (b *builder) isConnection(e ast.Expr) bool {
	named, ok := types.Unalias(flow.Deref(b.info.TypeOf(e))).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return false
	}
	path, name := named.Obj().Pkg().Path(), named.Obj().Name()
	network := (path == "net" || path == "crypto/tls") && slices.Contains([]string{"Conn", "TCPConn", "UnixConn", "Listener", "TCPListener"}, name)
	if !network && path != "io" {
		return false
	}
	v := b.PlaceOf(e).Class()
	return v != nil && v.IsField() && (network || strings.HasPrefix(name, "Pipe") || slices.ContainsFunc(b.values[v], b.makesPipe))
}

var (
	sourceName = regexp.MustCompile(`(Conn|Socket|Listener|ReadWriteCloser)$`)
	inputName  = regexp.MustCompile(`^(Read|Recv|Receive|Accept|NextReader)`)
	outputName = regexp.MustCompile(`^(?i:write|send|fprint)`)
)

// isSource reports whether e is a field with a value of another package's type that is named like a connection.
func (b *builder) isSource(e ast.Expr) bool {
	named, ok := types.Unalias(flow.Deref(b.info.TypeOf(e))).(*types.Named)
	v := b.PlaceOf(e).Class()
	return ok && named.Obj().Pkg() != b.pass.Pkg && sourceName.MatchString(named.Obj().Name()) && v != nil && v.IsField()
}

// listensAt reports whether a call of that method at s waits for input that its function has not asked for.
func (b *builder) listensAt(s *site, method string) bool {
	f := s.at.Func
	if !inputName.MatchString(method) || !(f.Spawned() && s.at.Loops() || isListener(f)) {
		return false
	}
	for c := range f.Cursor.Preorder((*ast.SelectorExpr)(nil)) {
		if e := c.Node().(*ast.SelectorExpr); e.Pos() < s.at.Pos() && outputName.MatchString(e.Sel.Name) {
			return false
		}
	}
	return true
}

func (b *builder) makesPipe(s source) bool {
	call, ok := s.expr.(*ast.CallExpr)
	return ok && typeutil.StaticCallee(b.info, call) != nil && typeutil.StaticCallee(b.info, call).FullName() == "io.Pipe"
}

// An arming is where a function makes a channel or adds to a WaitGroup. Nobody can be waiting for it until then.
type arming struct {
	conduit *conduit
	pos     token.Pos
}

func (b *builder) arm(f *flow.Func, c *conduit, pos token.Pos) {
	b.local[f].armings = append(b.local[f].armings, arming{c, pos})
}
