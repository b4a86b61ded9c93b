package summary

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file finds what holds up one answer to a wait.

// maxClimb is how many callers above an answer are searched.
const maxClimb = 3

// heldUp returns what comes before a, an answer to e, in a's function or in its callers.
func (q inquiry) heldUp(e Event, a answer, nth, climbed int) []Delay {
	if a.f == q.holder {
		return nil
	}
	loops := a.at != nil && q.repeated(a)
	if loops && q.collects(a) {
		return q.entryDelay(e, a, nth)
	}
	if e.Kind == Send && !e.conduit.unbuffered() && !loops && !a.served && q.Public(a.f) && !q.isSemaphore(e.conduit) {
		return nil // Nothing shows how often it is called, and so whether the buffer fills.
	}
	a.forsaken = a.forsaken || !loops && a.site != nil && !q.local[a.f].arms(e.conduit) && q.repeats(e)
	armed := q.armedAt(a, e.conduit)
	if chain := q.ownDelay(e, a, nth, loops, armed); chain != nil {
		return chain
	}
	if gone := q.timesOut(e, a, nth); gone != nil {
		return gone
	}
	// What comes before a loop is over by the time that the loop is at work. Only what follows its return can count.
	if loops && e.Kind == Send && q.mayQuit(e, a) {
		a.forsaken, a.served, loops = true, true, false
	}
	// A group waits for each caller of a Done. If the Done depends on some state, though, the first caller makes it for all.
	owed := e.Kind == Join && !a.onState
	if loops || a.given || climbed == maxClimb || !owed && q.Public(a.f) || armed.IsValid() {
		return nil
	}
	return q.callersDelay(e, a, nth, climbed, owed)
}

// collects reports whether a, which is in a loop, takes what has piled up, under the lock, and leaves once there is no more.
func (q inquiry) collects(a answer) bool {
	return a.site != nil && !a.f.TearsDown() && q.underLock(a) && (!a.drains || !a.conduit.served()) && leavesWhenEmpty(a.site.cursor)
}

// entryDelay returns the acquisition that every way to a begins with, if that holds up e.
func (q inquiry) entryDelay(e Event, a answer, nth int) []Delay {
	for _, s := range q.local[a.f].sites {
		if !s.async && !s.deferred && s.at.Dominates(*a.at) {
			if chain := q.delayAt(s, e, a, nth); len(chain) == 1 {
				return chain
			}
		}
	}
	return nil
}

// ownDelay is heldUp for a's own function, past the position armed. loops says that a is in a loop there.
func (q inquiry) ownDelay(e Event, a answer, nth int, loops bool, armed token.Pos) (leaving []Delay) {
	// A function that receives once is sent to only when it has asked for that, and so has come as far as its receive.
	replied := e.Kind == Send && !loops && (a.served || !a.f.Spawned() && !q.isSemaphore(e.conduit))
	for _, s := range q.local[a.f].sites {
		abandoned := !loops && q.givenUp(s, e, a)
		// What set-up locks once is over before anyone waits for it.
		early := a.f.SetsUp() && !s.at.Loops() && !s.deferred && s.at.Pos() < a.pos
		if replied && !abandoned || early || s.async || s.at.Pos() <= armed || s.arms(e.conduit) || q.beforeMaking(s, a) || q.afterAnswer(s, a, e.conduit) {
			continue
		}
		chain := q.delayAt(s, e, a, nth)
		switch {
		case chain == nil:
		case !abandoned && q.precedes(s, a, loops):
			chain[0].always = a.at != nil && s.at.Dominates(*a.at) && !slices.ContainsFunc(chain[0].First.Trail[1:], func(s Step) bool { return s.InBranch })
			return chain
		case leaving == nil && len(chain) == 1 && (abandoned || loops && e.Kind != Join && q.leaving(s, e, a)) && !q.announced(e, chain[0].First):
			chain[0].Leaving, leaving = true, chain
		}
	}
	return leaving
}

// callersDelay is heldUp for the callers of a's function. If a is owed, one that is held up is enough.
func (q inquiry) callersDelay(e Event, a answer, nth, climbed int, owed bool) []Delay {
	// The callers of a channel's one close stand for different outcomes, so the others don't make up for one that holds the lock.
	completes := a.closes && e.conduit.onlyClosed() && !e.cancellable() && !e.conduit.context
	var found []Delay
	var held, free []answer
	for _, c := range q.local[a.f].callers {
		outer := answer{ends: a.ends, closes: a.closes, on: c.restate(q.builder, a.on), pos: a.pos, f: c.at.Func, at: &c.at, onState: a.onState}
		outer.forsaken, outer.served = a.forsaken || len(q.forsakings(e, a)) > 0, a.served
		if c.deferred {
			outer.at, outer.pos = nil, c.at.Pos()
		}
		if c.async && !owed {
			return nil
		}
		var chain []Delay
		if !c.async {
			if chain = q.wrapperDelay(e, c, outer, nth); chain == nil {
				chain = q.heldUp(e, outer, nth, climbed+1)
			}
		}
		switch {
		case chain == nil && q.underLock(outer):
		case chain == nil:
			free = append(free, outer)
		case completes && q.underLock(outer):
			return chain
		default:
			held = append(held, outer)
			if found == nil {
				found = chain
			}
		}
	}
	if !owed && slices.ContainsFunc(free, func(a answer) bool { return !q.stopsWith(a, held) }) {
		return nil
	}
	return found
}

// wrapperDelay returns the acquisition by which c, the call of a helper like withLock, holds up a, which is in the function given to that helper.
func (q inquiry) wrapperDelay(e Event, c caller, a answer, nth int) []Delay {
	if len(c.in.under) == 0 || q.guess || q.callback != nil || a.f == q.holder {
		return nil
	}
	for _, take := range q.needs(c.site) {
		around := slices.ContainsFunc(c.in.under, func(h Hold) bool { return h.On.Is(take.On) })
		if take.Kind == Take && around && q.credible(e, take, nth) && q.conflicts(e, take, a) {
			return []Delay{{First: take, Answers: a.pos}}
		}
	}
	return nil
}

// repeated reports whether a is a part of a loop in its function.
func (q inquiry) repeated(a answer) bool { return a.at.Loops() || q.rangeAt(a) != nil }

// rangeAt returns the loop over a channel that a is, or nil.
func (q inquiry) rangeAt(a answer) ast.Node {
	for _, s := range q.local[a.f].sites {
		if loop, ok := s.cursor.Node().(*ast.RangeStmt); ok && &s.at == a.at {
			return loop
		}
	}
	return nil
}

// precedes reports whether s can run before a, and in the same loop if a is in one.
func (q inquiry) precedes(s *site, a answer, loops bool) bool {
	if a.at == nil {
		return !s.deferred || s.at.Pos() > a.pos || a.pos < a.f.Cursor.Node().Pos() || a.pos > a.f.Cursor.Node().End()
	}
	if loop := q.rangeAt(a); loop != nil {
		return !s.deferred && loop.Pos() < s.at.Pos() && s.at.Pos() < loop.End() && s.at.Loops()
	}
	if &s.at == a.at {
		return true
	}
	return !s.deferred && s.at.Reaches(*a.at) && (!loops || a.at.Reaches(s.at))
}

func (f *function) arms(c *conduit) bool {
	return slices.ContainsFunc(f.armings, func(x arming) bool { return x.conduit == c })
}

// armedAt returns where a's function last arms c, or takes a permit of it, by itself or by a call that comes before a. Nothing earlier holds up a wait.
func (q inquiry) armedAt(a answer, c *conduit) token.Pos {
	f, pos := q.local[a.f], token.NoPos
	permits := a.ends == Send && q.isSemaphore(c)
	acquires := func(e Event) bool { return e.Kind == Send && e.conduit == c }
	for _, x := range f.armings {
		if x.conduit == c && (c.shape == nil || x.pos < a.pos) {
			pos = max(pos, x.pos)
		}
	}
	for _, s := range f.sites {
		if s.at.Pos() < a.pos && !s.async && (s.arms(c) || permits && slices.ContainsFunc(q.needs(s), acquires)) {
			pos = max(pos, s.at.Pos())
		}
	}
	return pos
}

func (s *site) arms(c *conduit) bool {
	return slices.ContainsFunc(s.uses, func(callee *function) bool { return callee.arms(c) })
}

// afterAnswer reports whether s comes after a in a loop that arms c afresh on each turn.
func (q inquiry) afterAnswer(s *site, a answer, c *conduit) bool {
	return a.at != nil && a.pos < s.at.Pos() && a.ends == Join && q.local[a.f].arms(c)
}

// beforeMaking reports whether s comes before its function makes the object that a answers on. Nobody can be waiting on that yet.
func (q inquiry) beforeMaking(s *site, a answer) bool {
	v := a.on.Var()
	return s.at.Func.Declares(v) && s.at.Pos() < v.Pos() && q.AlwaysNew(v)
}

// delayAt returns how s would hold up a, an answer to wait, if it came first.
func (q inquiry) delayAt(s *site, wait Event, a answer, nth int) []Delay {
	if q.guess {
		if call, ok := q.unknownCall(s); ok {
			return []Delay{{First: call, Answers: a.pos}}
		}
		return nil
	}
	events := q.needs(s)
	if &s.at == a.at && !s.at.Loops() {
		events = s.own // Of the call that leads to a, only a Do's own acquisition is known to come first.
	}
	if q.callback != nil {
		if i := slices.IndexFunc(events, q.callback.sameCallback); i >= 0 {
			return []Delay{{First: events[i], Answers: a.pos}}
		}
		return nil
	}
	for _, e := range events {
		switch {
		case !q.credible(wait, e, nth):
		case e.Kind == Take && q.private(s, e.On):
			// The object is new, so this acquisition comes before any other goroutine's.
		case e.Kind == Take && q.conflicts(wait, e, a):
			return []Delay{{First: e, Answers: a.pos}}
		case e.Kind == Take && nth == 1:
			if o := q.behind(e); o != nil {
				return []Delay{{First: e, Answers: a.pos}, {First: o.Event}}
			}
		case e.waits() && e.Kind != Transfer && e.Kind != Sleep && nth < maxChain && e.conduit != wait.conduit &&
			(wait.Kind != Send || wait.conduit.unbuffered()) && !e.cancellable():
			inner := innerWait{e.conduit, last(e), len(e.Trail), e.occasional}
			if q.free[inner] {
				continue
			}
			if chain := q.stuck(e, nth+1); chain != nil {
				return append([]Delay{{First: e, Answers: a.pos}}, chain...)
			}
			q.free[inner] = true
		}
	}
	return nil
}

// maxSteps bounds the calls on the way to a wait and to what holds it up, taken together.
// The longer a way is, the likelier it is that some condition rules it out.
const (
	maxSteps     = 7
	maxJoinSteps = 11 // for a WaitGroup
)

// credible reports whether the way to e, which holds up the nth wait of a chain, is short and plain enough to report.
func (q inquiry) credible(wait, e Event, nth int) bool {
	steps := len(q.Event.Trail) + len(e.Trail)
	if nth > 1 {
		steps += len(wait.Trail) + 1
	}
	// A WaitGroup is held up by any one of its goroutines, so there even a longer way is seldom wrong.
	// Nothing tells which object another package's wait is on, so there the way must have no guess in it.
	return (q.holder != nil || !e.Forked) && (steps <= maxSteps || q.Event.Kind == Join && steps <= maxJoinSteps)
}

// needs returns the events at s. A call of a parameter stands for the events of all that the package passes for it.
func (b *builder) needs(s *site) []Event {
	if s.needs != nil {
		return *s.needs
	}
	events := b.events(s, everything)
	for _, e := range events {
		if e.Kind != Call {
			continue
		}
		for _, from := range b.sources(e.On.Var()) {
			t, _ := b.static(from.expr, e.Method)
			if t.function == nil {
				continue
			}
			for _, inner := range t.events {
				if i := inner.On.Param - 2; i >= 0 && i < len(e.Args) && e.Args[i].Var() != nil {
					inner.On = inner.On.From(e.Args[i])
				} else {
					inner.On = flow.Ref{Class: inner.On.Class}
				}
				inner.Trail = append([]Step{{Name: t.name, pos: from.expr.Pos()}}, inner.Trail...)
				events = append(events, inner)
			}
		}
	}
	s.needs = &events
	return events
}

// conflicts reports whether take, on the way to a, which answers wait, waits for the holder's lock.
func (q inquiry) conflicts(wait, take Event, a answer) bool {
	if wait.On.SameRoot(q.On) {
		q.Event = wait // A chain's second wait says more about the object, if it is in a literal of the holder's.
	}
	if take.Read && q.Read && !q.written[q.On.Class] || take.Once != q.Once {
		return false
	}
	if take.On.Same(q.On) {
		return true
	}
	if way, ok := strings.CutPrefix(take.On.Owner(), q.On.Owner()); ok && q.On.Var() != nil && take.On.SameRoot(q.On) && strings.HasSuffix(way, "]") {
		return false // It is the lock of an element that the holder's object has.
	}
	if !take.On.Class.Known() {
		// The lock is a parameter, so the callers know which it is.
		return slices.ContainsFunc(q.local[a.f].callers, func(c caller) bool { return c.restate(q.builder, take.On).Is(q.On) })
	}
	// Several types can embed one lock, which is then declared in another type than the conduit.
	// If the other goroutine takes that of the object that it answers on, the holder must hold the same one.
	if take.On.Beside(a.on) && take.On.Class.Type() != a.on.Class.Type() && !q.Event.On.Captured() && q.Event.conduit.shape == nil && !q.On.Beside(q.Event.On) && q.On.Class.Type() != q.Event.On.Class.Type() {
		return false
	}
	return take.On.Class == q.On.Class && (q.Event.On.Captured() || take.On.Captured() || !q.On.Apart(q.Event.On, take.On, a.on))
}

// maxBehind is the most steps in an order that holds up an answer.
const maxBehind = 4

// indexOrders returns the short and plain orders between each two locks.
func (b *builder) indexOrders() map[[2]flow.Class][]*Order {
	index := map[[2]flow.Class][]*Order{}
	for i := range b.out.Orders {
		if o := &b.out.Orders[i]; !o.Event.Forked && len(o.Event.Trail) <= maxBehind {
			index[[2]flow.Class{o.From, o.To}] = append(index[[2]flow.Class{o.From, o.To}], o)
		}
	}
	return index
}

// behind returns an order in which take's lock is held while the holder's is asked for, or nil.
func (q inquiry) behind(take Event) *Order {
	if take.Once || q.Once || take.Forked {
		return nil
	}
	for _, o := range q.orders[[2]flow.Class{take.On.Class, q.On.Class}] {
		gated := slices.ContainsFunc(q.Event.Under, func(h Hold) bool {
			return slices.ContainsFunc(o.Gates, func(g Gate) bool { return g.Class == h.On.Class })
		})
		if !gated && !(o.Read && take.Read) {
			return o
		}
	}
	return nil
}

// restate returns r, which is in the terms of c's callee, in the caller's.
func (c caller) restate(b *builder, r flow.Ref) flow.Ref {
	if outer := b.Outside(r, c.target.flow); outer.Param != 0 {
		return outer.From(b.ref(c.target.operand(outer.Param, c.in.args)))
	}
	return r
}
