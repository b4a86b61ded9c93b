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
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file reads the operations on conduits: those that wait, and those that answer a wait.

// An answer is an operation that can end a wait.
type answer struct {
	ends    Kind
	closes  bool
	onState bool // see dependsOnState
	given   bool // a group runs f, whose other callers have nothing to do with it
	offers  bool // it is a case of a select that has a default
	drains  bool // it is a receive that only empties the channel
	on      flow.Ref
	pos     token.Pos
	f       *flow.Func
	at      *flow.Point // nil if it comes when f returns
}

// readChannelOp reads the send, the receive or the loop over a channel at s.
func (b *builder) readChannelOp(s *site) {
	kind, ch := b.channelOp(s.cursor.Node())
	if ch == nil {
		return
	}
	c, on := b.conduitOf(b.variable(ch)), b.ref(operand{expr: ch})
	if ctx := b.doneOf(ch); ctx != nil {
		c, on = cmp.Or(b.contextOf(ctx), c), b.ref(operand{expr: ctx})
	}
	name := "the receive from "
	if kind == Send {
		name, c.sent = "the send on ", true
	}
	// Outside a loop, a receive that gives up at once only drains what is there.
	offers := slices.Contains(otherCases(s.cursor), nil)
	if kind == Send || !offers || s.at.Loops() {
		_, ranges := s.cursor.Node().(*ast.RangeStmt)
		c.streamed = c.streamed || kind == Receive && (ranges || s.at.Loops() || !b.Public(s.at.Func) && slices.ContainsFunc(s.at.Func.Calls(), flow.Call.Loops))
		drains := kind == Receive && (offers && leavesWhenEmpty(s.cursor) || s.at.Func.TearsDown())
		c.answers = append(c.answers, answer{ends: Send + Receive - kind, offers: offers, drains: drains, on: on, pos: s.at.Pos(), f: s.at.Func, at: &s.at})
	}
	s.own = []Event{{Kind: kind, Access: Access{On: on}, conduit: c, Trail: []Step{{Name: name + types.ExprString(ch), pos: s.at.Pos()}}}}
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

// otherClauses returns the other cases of the select that c is a case of.
func otherClauses(c inspector.Cursor) []*ast.CommClause {
	if _, ok := c.Node().(ast.Expr); ok {
		c = c.Parent()
	}
	if c.ParentEdgeKind() != edge.CommClause_Comm {
		return nil
	}
	var others []*ast.CommClause
	for _, clause := range c.Parent().Parent().Node().(*ast.BlockStmt).List {
		if clause != c.Parent().Node() {
			others = append(others, clause.(*ast.CommClause))
		}
	}
	return others
}

// otherCases returns the operations of otherClauses, with nil for a default.
func otherCases(c inspector.Cursor) []ast.Stmt {
	var others []ast.Stmt
	for _, clause := range otherClauses(c) {
		others = append(others, clause.Comm)
	}
	return others
}

// leavesWhenEmpty reports whether c is the one case of a select whose default jumps out.
func leavesWhenEmpty(c inspector.Cursor) bool {
	others := otherClauses(c)
	return len(others) == 1 && others[0].Comm == nil && leaves(others[0].Body)
}

// settleWait drops the wait at s if it can't last, once all operations have been read.
// A case of a select still waits if the others are only for shutting down.
func (b *builder) settleWait(s *site) {
	if len(s.own) != 1 || !s.own[0].waits() {
		return
	}
	e := &s.own[0]
	others := otherCases(s.cursor)
	e.cancellable = len(others) > 0
	lasts := e.Kind == Send || len(e.conduit.answers) > 0
	reply := e.On.Path == "" || strings.HasSuffix(e.On.Path, "]") ||
		slices.ContainsFunc(e.conduit.answers, func(a answer) bool { return a.closes && a.f == s.at.Func && a.pos > s.at.Pos() })
	// A channel with so little room is for signals, which some flag keeps from being sent again. One with more is a queue.
	signal := (s.inBranch || s.at.Func.TearsDown()) && b.holdsAtMost(e.conduit, 2)
	e.occasional = e.Kind == Send && (reply || signal)
	if e.Kind == Transfer {
		lasts = lasts && !b.setsDeadlines
	}
	b.findDropped(s, others)
	if lasts && b.isWayOut(e, others) {
		return
	}
	for _, comm := range others {
		ch := b.received(comm)
		lasts = lasts && ch != nil && (b.isOwnDone(ch) || b.isTimeLimit(ch) && e.awaitsExit() || e.conduit.sent && b.onlyClosed(b.conduitOf(b.variable(ch))))
	}
	if !lasts {
		s.own = nil
	}
}

// isWayOut reports whether e is the case by which shutting down ends a select that otherwise waits for an importer to receive.
func (b *builder) isWayOut(e *Event, others []ast.Stmt) bool {
	publishes := false
	for _, comm := range others {
		send, ok := comm.(*ast.SendStmt)
		if ok && b.conduitOf(b.variable(send.Chan)).othersReceive && !b.oneShot(b.conduitOf(b.variable(send.Chan))) {
			publishes = true
		} else if !b.awaitsShutdown(comm) {
			return false
		}
	}
	return publishes && e.Kind == Receive && b.onlyClosed(e.conduit)
}

// awaitsShutdown reports whether the case of a select receives from a context, or from a channel that is only ever closed.
func (b *builder) awaitsShutdown(comm ast.Stmt) bool {
	ch := b.received(comm)
	return ch != nil && (b.doneOf(ch) != nil || b.onlyClosed(b.conduitOf(b.variable(ch))))
}

// doneOf returns the context whose Done ch is, or nil.
func (b *builder) doneOf(ch ast.Expr) ast.Expr {
	if call, ok := ast.Unparen(ch).(*ast.CallExpr); ok {
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok && flow.IsContext(b.info.TypeOf(sel.X)) {
			return sel.X
		}
	}
	return nil
}

// received returns the channel that the case of a select receives from and keeps nothing of, or nil.
func (b *builder) received(comm ast.Stmt) ast.Expr {
	stmt, ok := comm.(*ast.ExprStmt)
	if !ok {
		return nil
	}
	_, ch := b.channelOp(ast.Unparen(stmt.X))
	return ch
}

// isOwnDone reports whether ch is like the Done of a context that an object keeps. A caller's context may have a deadline.
func (b *builder) isOwnDone(ch ast.Expr) bool {
	call, ok := ast.Unparen(ch).(*ast.CallExpr)
	if !ok || !flow.IsChannel(b.info.TypeOf(ch)) {
		return false
	}
	sel, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) > 0 || !flow.Empty(b.info.TypeOf(ch).Underlying().(*types.Chan).Elem()) {
		return false
	}
	v := b.variable(sel.X)
	return v != nil && (v.IsField() || v.Kind() == types.RecvVar)
}

// isTimeLimit reports whether ch is a timer's channel or a context's.
func (b *builder) isTimeLimit(ch ast.Expr) bool {
	channel, ok := b.info.TypeOf(ch).Underlying().(*types.Chan)
	return b.doneOf(ch) != nil || ok && channel.Elem().String() == "time.Time"
}

// awaitsExit reports whether e waits for a channel that only the end of a goroutine closes. A time limit on that wait is for faults.
func (e *Event) awaitsExit() bool {
	return e.Kind == Receive && !e.conduit.context && !slices.ContainsFunc(e.conduit.answers, func(a answer) bool { return a.ends == Receive && !(a.closes && a.f.Spawned()) })
}

func (b *builder) onlyClosed(c *conduit) bool { return !c.sent && !c.othersSend }

var (
	transferName = regexp.MustCompile(`^(Read|Write|Accept)`)
	deadlineName = regexp.MustCompile(`^Set(Read|Write)?Deadline$`)
)

// readWaitCall reads call if it is an operation on a conduit, and reports whether that is all that it does.
func (b *builder) readWaitCall(s *site, call *ast.CallExpr) bool {
	sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	a := answer{pos: call.Pos(), f: s.at.Func, onState: s.onState}
	if !s.deferred {
		a.at = &s.at
	}
	waitOn := func(kind Kind, c *conduit, on flow.Place) {
		s.own = []Event{{Kind: kind, Access: Access{On: b.Ref(on)}, conduit: c, Trail: []Step{{Name: types.ExprString(call.Fun), pos: call.Pos()}}}}
	}
	answers := func(kind Kind, c *conduit, on flow.Place) {
		a.ends, a.on = kind, b.Ref(on)
		c.answers = append(c.answers, a)
	}
	switch b.builtin(call) {
	case "":
	case "close":
		a.closes = true
		answers(Receive, b.conduitOf(b.variable(call.Args[0])), b.PlaceOf(call.Args[0]))
		return true
	case "len", "cap":
		if flow.IsChannel(b.info.TypeOf(call.Args[0])) && s.cursor.ParentEdgeKind() != edge.CallExpr_Args {
			b.conduitOf(b.variable(call.Args[0])).measured = true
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
	if sel != nil && b.info.Selections[sel] != nil && b.info.Selections[sel].Kind() == types.MethodVal {
		name := sel.Sel.Name
		b.setsDeadlines = b.setsDeadlines || deadlineName.MatchString(name) && !s.at.Func.InTest
		if (name == "Close" || transferName.MatchString(name)) && b.isConnection(sel.X) {
			on := b.PlaceOf(sel.X)
			if name == "Close" {
				answers(Transfer, b.conduitOf(on.Class()), on)
			} else {
				waitOn(Transfer, b.conduitOf(on.Class()), on)
			}
		} else {
			b.readRunnerCall(s, call, sel)
		}
	} else if fn := typeutil.StaticCallee(b.info, call); fn != nil && fn.Pkg() != b.pass.Pkg && !strings.HasPrefix(fn.Name(), "New") &&
		fn.Signature().Results().Len() > 0 && fn.Signature().Results().At(fn.Signature().Results().Len()-1).Type() == errorType {
		// It may be io.ReadFull, or the like.
		for i, arg := range b.arguments(call) {
			if b.isConnection(arg.expr) && strings.HasPrefix(fn.Signature().Params().At(i).Type().String(), "io.") {
				waitOn(Transfer, b.conduitOf(b.PlaceOf(arg.expr).Class()), b.PlaceOf(arg.expr))
			}
		}
	}
	return false
}

var errorType = types.Universe.Lookup("error").Type()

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
	c.answers = append(c.answers, a)
}

// isConnection reports whether e is a field with a stream or a listener of package net, on which a peer can keep a call waiting.
func (b *builder) isConnection(e ast.Expr) bool {
	named, ok := types.Unalias(flow.Deref(b.info.TypeOf(e))).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || named.Obj().Pkg().Path() != "net" && named.Obj().Pkg().Path() != "crypto/tls" ||
		!slices.Contains([]string{"Conn", "TCPConn", "UnixConn", "Listener", "TCPListener"}, named.Obj().Name()) {
		return false
	}
	v := b.PlaceOf(e).Class()
	return v != nil && v.IsField()
}

// An arming is where a function makes a channel or adds to a WaitGroup. Nobody can be waiting for it until then.
type arming struct {
	conduit *conduit
	pos     token.Pos
}

func (b *builder) arm(f *flow.Func, c *conduit, pos token.Pos) {
	b.local[f].armings = append(b.local[f].armings, arming{c, pos})
}
