package summary

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file is about a goroutine that gives up the loop or the select in which it answers, as after a failed write, and takes the
// lock to say so. Until then a holder takes it to be at work. One that was told to stop has been given up by the holders first.

// leaving reports whether s comes after a's goroutine has left a's loop of its own accord, and before e's other cases hear of that.
func (q inquiry) leaving(s *site, e Event, a answer) bool {
	loop, ok := q.loopOf(a)
	if !ok || a.closes || !s.deferred && !a.at.Reaches(s.at) || !s.deferred && s.at.Reaches(*a.at) {
		return false
	}
	if flow.Spans(loop.Node(), s.at.Pos()) {
		return q.unbidden(s.cursor, loop, e, a)
	}
	return q.jumpsOut(loop, e, a, s.deferred)
}

// mayQuit reports whether a's function can give up a's loop of its own accord, and return with no word to e.
func (q inquiry) mayQuit(e Event, a answer) bool {
	loop, ok := q.loopOf(a)
	return ok && !e.cancellable() && q.jumpsOut(loop, e, a, true)
}

// jumpsOut reports whether a break, or a return if those count, leaves a's loop unbidden.
func (q inquiry) jumpsOut(loop inspector.Cursor, e Event, a answer, returns bool) bool {
	for jump := range loop.Preorder((*ast.ReturnStmt)(nil), (*ast.BranchStmt)(nil)) {
		branch, ok := jump.Node().(*ast.BranchStmt)
		exits := !ok && returns || ok && branch.Tok != token.CONTINUE && (branch.Label != nil || innermost(jump) == loop)
		if exits && sameFunction(jump, loop) && q.unbidden(jump, loop, e, a) {
			return true
		}
	}
	return false
}

// givenUp reports whether s can come once a, a single receive of what e sends, will no longer take it. That
// is where a caller withdraws its request or says that it is done, while the holder may have just found it there.
func (q inquiry) givenUp(s *site, e Event, a answer) bool {
	if e.Kind != Send || !e.conduit.unbuffered() && !a.served || a.at == nil {
		return false
	}
	atReturn := s.deferred && s.at.Pos() < a.at.Pos()
	if a.forsaken && (atReturn || !s.deferred && &s.at != a.at && a.at.Reaches(s.at)) {
		return true
	}
	return slices.ContainsFunc(q.forsakings(e, a), func(other *ast.CommClause) bool {
		own, _ := clauseOf(a.site.cursor)
		return atReturn || flow.Spans(other, s.at.Pos()) || s.at.Pos() > own.Parent().Node().End() && !flow.Leaves(other.Body)
	})
}

// timesOut returns the time limit of a, if a is a single receive of what e, the holder's own wait, sends with no way out.
// After that limit nobody needs the lock for the holder to be stuck.
func (q inquiry) timesOut(e Event, a answer, nth int) []Delay {
	if q.guess || q.callback != nil || nth > 1 || e.Kind != Send || e.cancellable() || !e.conduit.unbuffered() || e.conduit.streamed {
		return nil
	}
	for _, other := range q.forsakings(e, a) {
		if _, ch := q.operation(other); q.isTimeLimit(a.site, ch) {
			limit := Event{Kind: Receive, Trail: []Step{{Name: types.ExprString(ch), pos: other.Pos()}}}
			return []Delay{{First: limit, Answers: a.pos, Leaving: true, Gone: true}}
		}
	}
	return nil
}

// forsakings returns the other cases of a's select that can come with no word to e or to the lock's holders.
func (q inquiry) forsakings(e Event, a answer) []*ast.CommClause {
	if a.site == nil {
		return nil
	}
	return slices.DeleteFunc(otherClauses(a.site.cursor), func(other *ast.CommClause) bool {
		_, ch := q.operation(other)
		return ch == nil || !q.isTimer(ch) && (e.cancellable() || slices.ContainsFunc(q.channel(ch).answers, q.underLock))
	})
}

// repeats reports whether e is an unbuffered send on an object's own channel, which can come again before the object's state has changed.
func (q inquiry) repeats(e Event) bool {
	if e.Kind != Send || !e.conduit.unbuffered() || !e.On.Class.Known() || !q.On.SameRoot(e.On) || strings.Contains(e.On.Path, "[") || e.cancellable() || q.holder == nil {
		return false
	}
	calls := q.holder.Calls()
	once := len(calls) == 1 && calls[0].Async && !calls[0].Loops() && !q.Public(q.holder)
	return !once && !q.marks(e)
}

// loopOf returns the innermost loop that a is a part of.
func (q inquiry) loopOf(a answer) (inspector.Cursor, bool) {
	c, ok := a.f.Cursor.FindByPos(a.at.Pos(), a.at.Pos()+1)
	if !ok {
		return c, false
	}
	return loopAround(c, a.f)
}

// loopAround returns the innermost of f's loops that c is in.
func loopAround(c inspector.Cursor, f *flow.Func) (inspector.Cursor, bool) {
	for loop := range c.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		return loop, f.Cursor.Contains(loop)
	}
	return c, false
}

// innermost returns the statement that a plain break at c ends.
func innermost(c inspector.Cursor) inspector.Cursor {
	for stmt := range c.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.SelectStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil)) {
		return stmt
	}
	return c
}

// sameFunction reports whether no function literal lies between inner and outer.
func sameFunction(inner, outer inspector.Cursor) bool {
	for literal := range inner.Enclosing((*ast.FuncLit)(nil)) {
		return literal.Contains(outer)
	}
	return true
}

// unbidden reports whether the way out of loop at c is for a reason of the goroutine's own. It isn't in the case
// for a channel that tells it to stop, for one that e watches too, or for a's channel having been closed.
func (q inquiry) unbidden(c, loop inspector.Cursor, e Event, a answer) bool {
	failed := false // it is in some branch other than a test for a closed channel
	for ; c != loop; c = c.Parent() {
		switch parent := c.Parent().Node().(type) {
		case *ast.IfStmt:
			if c.ParentEdgeKind() == edge.IfStmt_Body || c.ParentEdgeKind() == edge.IfStmt_Else {
				if q.testsReceipt(parent.Cond, a) {
					return false
				}
				failed = true
			}
		case *ast.CaseClause:
			failed = true
		case *ast.CommClause:
			_, ch := q.operation(parent)
			switch {
			case ch == nil || failed:
			case q.isTimer(ch):
				return true
			case q.doneOf(ch) != nil:
				return e.choice == nil && !slices.ContainsFunc(q.channel(ch).answers, q.underLock)
			default:
				return false
			}
		}
	}
	return failed
}

// testsReceipt reports whether cond is only about what the receive a has given.
func (q inquiry) testsReceipt(cond ast.Expr, a answer) bool {
	if not, ok := cond.(*ast.UnaryExpr); ok {
		cond = not.X
	} else if comparison, ok := cond.(*ast.BinaryExpr); ok {
		cond = comparison.X
	}
	if a.site == nil || q.variable(cond) == nil {
		return false
	}
	for target := range flow.Assignments(a.site.cursor.Parent().Node()) {
		if q.variable(target) == q.variable(cond) {
			return true
		}
	}
	return false
}

// announced reports whether the waiter e may hear that its goroutine is leaving, before that comes to take.
func (q inquiry) announced(e, take Event) bool {
	unseen := func(exit *conduit) bool { return len(exit.answers) == 0 }
	return e.cancellable() && (slices.ContainsFunc(e.choice.exits, unseen) || q.closesExit(e, take))
}

// closesExit reports whether one of the exits of wait, a case of a select, is closed on the way to e.
func (q inquiry) closesExit(wait, e Event) bool {
	return slices.ContainsFunc(wait.choice.exits, func(exit *conduit) bool {
		return slices.ContainsFunc(exit.answers, func(a answer) bool { return a.closes && q.comesBefore(a, e) })
	})
}

// comesBefore reports whether a function on the way to e makes a, or calls the function that does, before it goes on.
func (q inquiry) comesBefore(a answer, e Event) bool {
	earlier := func(s *site, pos token.Pos) bool {
		if !flow.Spans(s.at.Func.Cursor.Node(), pos) {
			return false
		}
		next := q.siteAt(s.at.Func, pos)
		if next != nil && next.deferred {
			return !s.deferred || s.at.Pos() > pos
		}
		return next != nil && !s.deferred && s != next && s.at.Reaches(next.at)
	}
	return slices.ContainsFunc(e.Trail, func(step Step) bool {
		if own := a.site; own != nil && earlier(own, step.pos) {
			return true
		}
		return slices.ContainsFunc(q.local[a.f].callers, func(c caller) bool { return earlier(c.site, step.pos) })
	})
}

// siteAt returns f's first site that starts at pos, or nil.
func (b *builder) siteAt(f *flow.Func, pos token.Pos) *site {
	for _, s := range b.local[f].sites {
		if s.cursor.Node().Pos() == pos {
			return s
		}
	}
	return nil
}
