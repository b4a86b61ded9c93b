package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// A lock is one side, read or write, of a lock that a function uses.
type lock struct {
	place     Place
	read      bool
	reentrant bool
	text      string    // what to call it in a report
	release   string    // the call that gives up a hold
	taken     token.Pos // where the function first takes it
	takes     []token.Pos
	releases  []token.Pos

	// What the function's paths, taken together, say about it:
	borrowed   bool // it is held on entry
	cycled     bool // a loop gives up a hold that the function took
	correlated bool // paths that disagree about it meet at an operation, and some of them can't happen (tie.go)
}

// A way is how some paths have left a lock.
type way struct {
	net        int  // holds taken, less holds given up
	deferred   int  // holds that deferred calls will give up
	taken      bool // it has been locked
	lent       bool // it was given up before it was taken, so it is a caller's
	lost       bool // code that we can't follow may have locked or unlocked it
	overflowed bool // it is lost only in that a count passed maxHolds
	unlikely   bool // it matched no case of a switch, whose cases may be all there are

	// After a Try, each way stands for one outcome until a branch tells them apart.
	try       *ast.CallExpr
	result    types.Object // the variable that holds the outcome, if any
	succeeded bool
}

// maxHolds bounds a way's counts, which a loop would raise for ever.
const maxHolds = 3

// left is the holds that remain after the deferred calls.
func (w way) left() int { return w.net - w.deferred }

// sure reports whether w's counts can be relied on.
func (w way) sure() bool { return !w.lost && w.try == nil }

// A state has the ways for each lock that has been touched. It is never changed in place.
type state map[*lock][]way

var untouched = []way{{}}

func (s state) ways(l *lock) []way {
	if ways, ok := s[l]; ok {
		return ways
	}
	return untouched
}

// is reports whether s and t have the same ways.
func (s state) is(t state) bool { return maps.EqualFunc(s, t, slices.Equal) }

// update returns s with each of l's ways replaced by what f makes of it.
func (s state) update(l *lock, f func(way) []way) state {
	var ways []way
	for _, old := range s.ways(l) {
		for _, w := range f(old) {
			if max(w.net, -w.net, w.deferred, -w.deferred) > maxHolds {
				w = way{lost: true, overflowed: !w.lost || w.overflowed}
			}
			if !slices.Contains(ways, w) {
				ways = append(ways, w)
			}
		}
	}
	next := state{}
	maps.Copy(next, s)
	next[l] = ways
	return next
}

// change is update for a change that keeps each way.
func (s state) change(l *lock, f func(*way)) state {
	return s.update(l, func(w way) []way {
		f(&w)
		return []way{w}
	})
}

// join returns the union of s and t, and whether that is more than s.
func (s state) join(t state) (union state, grew bool) {
	union = state{}
	for _, from := range []state{s, t} {
		for l := range from {
			ways := slices.Clip(s.ways(l))
			for _, w := range t.ways(l) {
				if !slices.Contains(ways, w) {
					ways, grew = append(ways, w), true
				}
			}
			union[l] = ways
		}
	}
	return union, grew
}

// assume returns s without the outcomes of a Try that contradict cond having the given value.
func (s state) assume(info *types.Info, cond ast.Expr, value bool) state {
	for l, ways := range s {
		if !slices.ContainsFunc(ways, func(w way) bool { return w.try != nil }) {
			continue
		}
		s = s.update(l, func(w way) []way {
			if w.try == nil {
				return []way{w}
			}
			if !w.allows(info, cond, value) {
				return nil
			}
			// The outcome is settled once the opposite one is ruled out.
			opposite := w
			opposite.succeeded = !w.succeeded
			if !opposite.allows(info, cond, value) {
				w.try, w.result, w.succeeded = nil, nil, false
			}
			return []way{w}
		})
	}
	return s
}

// allows reports whether cond can have the given value, with the outcome that w stands for.
func (w way) allows(info *types.Info, cond ast.Expr, value bool) bool {
	isResult := func(e ast.Expr) bool {
		id, ok := ast.Unparen(e).(*ast.Ident)
		return ast.Unparen(e) == w.try || ok && w.result != nil && info.Uses[id] == w.result
	}
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		return e.Op != token.NOT || w.allows(info, e.X, !value)
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND, token.LOR:
			x, y := w.allows(info, e.X, value), w.allows(info, e.Y, value)
			if value == (e.Op == token.LAND) {
				return x && y
			}
			return x || y
		case token.EQL, token.NEQ:
			if isResult(e.X) && info.Types[e.Y].IsNil() || isResult(e.Y) && info.Types[e.X].IsNil() {
				return w.succeeded == (value == (e.Op == token.EQL))
			}
		}
		return true
	}
	return !isResult(cond) || w.succeeded == value
}
