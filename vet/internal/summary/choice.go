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

// This file says what else can end a wait that is one case of a select.

// A choice has the other cases of a wait's select. A case that only tries again is left out.
type choice struct {
	timed  bool       // one is a timer, or a caller's context
	rivals bool       // one carries a value
	exits  []*conduit // those that only shutting down ends
	sends  []*conduit // those that it sends on
}

// cancellable reports whether e is a wait that something other than its own answers can end.
func (e *Event) cancellable() bool { return e.choice != nil }

// otherClauses returns the other cases of the select that c is a case of.
func otherClauses(c inspector.Cursor) []*ast.CommClause {
	own, ok := clauseOf(c)
	if !ok {
		return nil
	}
	var others []*ast.CommClause
	for _, clause := range own.Parent().Node().(*ast.BlockStmt).List {
		if clause != own.Node() {
			others = append(others, clause.(*ast.CommClause))
		}
	}
	return others
}

// clauseOf returns the case of a select that has c as its operation.
func clauseOf(c inspector.Cursor) (inspector.Cursor, bool) {
	if _, ok := c.Node().(ast.Expr); ok {
		c = c.Parent()
	}
	return c.Parent(), c.ParentEdgeKind() == edge.CommClause_Comm
}

func isDefault(clause *ast.CommClause) bool { return clause.Comm == nil }

// leavesWhenEmpty reports whether c is a case of a select whose default jumps out.
func leavesWhenEmpty(c inspector.Cursor) bool {
	return slices.ContainsFunc(otherClauses(c), func(other *ast.CommClause) bool { return isDefault(other) && flow.Leaves(other.Body) })
}

// settleWait fills in the wait at s once all operations have been read, and drops it if it can't last.
func (b *builder) settleWait(s *site) {
	if len(s.own) != 1 || !s.own[0].waits() {
		return
	}
	e := &s.own[0]
	e.occasional = e.Kind == Send && b.isOccasional(s)
	lasts := e.Kind == Send || len(e.conduit.answers) > 0
	if e.Kind == Transfer {
		lasts = lasts && !b.setsDeadlines
	}
	b.findDropped(s)
	for _, clause := range otherClauses(s.cursor) {
		if b.retries(s, clause) {
			continue
		}
		if e.choice == nil {
			e.choice = new(choice)
		}
		kind, ch := b.operation(clause)
		switch {
		case ch == nil, kind == Send && b.oneShot(b.channel(ch)):
			lasts = false
		case b.mayBeUnset(ch):
		case b.isTimeLimit(s, ch):
			e.choice.timed = true
		case b.awaitsShutdown(clause):
			e.choice.exits = append(e.choice.exits, b.channel(ch))
		default:
			e.choice.rivals = true
			if kind == Send {
				e.choice.sends = append(e.choice.sends, b.channel(ch))
			}
		}
	}
	if !lasts {
		s.own = nil
	}
}

// operation returns what clause sends on or receives from, or nil for a default.
func (b *builder) operation(clause *ast.CommClause) (Kind, ast.Expr) {
	switch comm := clause.Comm.(type) {
	case *ast.ExprStmt:
		return b.channelOp(ast.Unparen(comm.X))
	case *ast.AssignStmt:
		return b.channelOp(ast.Unparen(comm.Rhs[0]))
	}
	return b.channelOp(clause.Comm)
}

// retries reports whether clause, a timer's case or a default, does nothing but let a loop try the send at s again.
func (b *builder) retries(s *site, clause *ast.CommClause) bool {
	_, ch := b.operation(clause)
	own, _ := clauseOf(s.cursor)
	body := own.Parent().Parent().Parent()
	if s.own[0].Kind != Send || ch != nil && !b.isTimer(ch) || body.ParentEdgeKind() != edge.ForStmt_Body || len(body.Node().(*ast.BlockStmt).List) > 1 {
		return false
	}
	// A count of turns or a call in the loop's head, as of the clock, may end the tries.
	if loop := body.Parent().Node().(*ast.ForStmt); loop.Post != nil || loop.Cond != nil && !b.onlyLocals(loop.Cond) {
		return false
	}
	return !slices.ContainsFunc(clause.Body, func(stmt ast.Stmt) bool {
		expr, ok := stmt.(*ast.ExprStmt)
		if !ok {
			return true
		}
		call, ok := expr.X.(*ast.CallExpr)
		return !ok || b.FuncOf(call.Fun) != nil || b.builtin(call) != ""
	})
}

// onlyLocals reports whether e has no call, no field and no package-level variable in it.
func (b *builder) onlyLocals(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.CallExpr:
			return false
		case *ast.Ident:
			if lasting(b.variable(n)) {
				return false
			}
		}
	}
	return true
}

// awaitsShutdown reports whether clause receives nothing but the news that an object's work is over.
func (b *builder) awaitsShutdown(clause *ast.CommClause) bool {
	_, plain := clause.Comm.(*ast.ExprStmt)
	_, ch := b.operation(clause)
	if !plain || b.isTimer(ch) {
		return false
	}
	c := b.channel(ch)
	return b.doneOf(ch) != nil || !c.sent && (!c.othersSend || flow.Empty(b.info.TypeOf(ch).Underlying().(*types.Chan).Elem()))
}

// doneOf returns the context whose Done ch is, or nil.
func (b *builder) doneOf(ch ast.Expr) ast.Expr {
	if call, ok := ast.Unparen(cmp.Or(b.Definition(ch), ch)).(*ast.CallExpr); ok {
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok && flow.IsContext(b.info.TypeOf(sel.X)) {
			return sel.X
		}
	}
	return nil
}

// isTimeLimit reports whether ch, beside the wait at s, is a timer's channel or the Done of a context that may have a deadline.
// One that an object keeps, or that a goroutine's loop watches, is for shutting down.
func (b *builder) isTimeLimit(s *site, ch ast.Expr) bool {
	if ctx := b.doneOf(ch); ctx != nil {
		v := b.variable(ctx)
		lifelong := s.at.Func.Spawned() && s.at.Loops() && v != nil && v.Kind() == types.ParamVar
		return v == nil || !v.IsField() && v.Kind() != types.RecvVar && !lifelong
	}
	return b.isTimer(ch)
}

// mayBeUnset reports whether ch is a timer's channel in a local variable that only a branch fills in. The wait may then have no time limit.
func (b *builder) mayBeUnset(ch ast.Expr) bool {
	id, ok := ch.(*ast.Ident)
	return ok && b.isTimer(ch) && b.MayStayZero(id)
}

func (b *builder) isTimer(ch ast.Expr) bool {
	channel, ok := b.info.TypeOf(ch).Underlying().(*types.Chan)
	return !ok || channel.Elem().String() == "time.Time"
}

// awaitsExit reports whether e waits for a channel that only the end of a goroutine closes. A time limit on that wait is for faults.
func (e *Event) awaitsExit() bool {
	return e.Kind == Receive && !e.conduit.context && !slices.ContainsFunc(e.conduit.answers, func(a answer) bool { return a.ends == Receive && !(a.closes && a.f.Spawned()) })
}

// isOccasional reports whether s sends a last value, a reply or a rare signal, for which its channel's buffer was presumably sized.
// A channel with room for one or two is for signals, which some flag keeps from being sent again. One with more is a queue.
func (b *builder) isOccasional(s *site) bool {
	c := s.own[0].conduit
	closed := slices.ContainsFunc(c.answers, func(a answer) bool { return a.closes && a.f == s.at.Func && a.pos > s.at.Pos() })
	path := s.own[0].On.Path
	reply := (path == "" || strings.HasSuffix(path, "]")) && b.holdsAtMost(c, 1)
	_, inLoop := loopAround(s.cursor, s.at.Func)
	final := inLoop && !s.at.Loops() && s.at.Func.Spawned()
	return closed || reply || (s.inBranch && (final || b.onEdge(s) || b.setsFlag(s.at.Func)) || s.at.Func.TearsDown()) && b.holdsAtMost(c, 2)
}

// onEdge reports whether s is made only when something has just one value, as when a queue was empty.
func (b *builder) onEdge(s *site) bool {
	for branch := range s.cursor.Enclosing((*ast.IfStmt)(nil)) {
		cond := branch.Node().(*ast.IfStmt).Cond
		if test, ok := cmp.Or(b.Definition(cond), cond).(*ast.BinaryExpr); ok && test.Op == token.EQL {
			if _, _, fixed := b.constant(test.Y); fixed {
				return true
			}
		}
	}
	return false
}

var storeName = regexp.MustCompile(`^(?i:store|swap|compareAndSwap|cas|set|mark)`)

// setsFlag reports whether f leaves a sign that it has run: it assigns a constant or nil to a field, deletes from a map, or calls a setter.
func (b *builder) setsFlag(f *flow.Func) bool {
	for n := range ast.Preorder(f.Cursor.Node()) {
		for target, value := range flow.Assignments(n) {
			if tv := b.info.Types[value]; lasting(b.variable(target)) && (tv.Value != nil || tv.IsNil()) {
				return true
			}
		}
		if call, ok := n.(*ast.CallExpr); ok {
			if callee := typeutil.Callee(b.info, call); callee != nil && (storeName.MatchString(callee.Name()) || callee.Name() == "delete") {
				return true
			}
		}
	}
	return false
}

// marks reports whether a function on the way to e, a send, leaves a sign that keeps it from being made again, or is for tearing down.
func (b *builder) marks(e Event) bool {
	return slices.ContainsFunc(b.funcs, func(f *flow.Func) bool { return e.passes(f) && (f.TearsDown() || b.setsFlag(f)) })
}
