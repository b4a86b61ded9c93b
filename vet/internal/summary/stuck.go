package summary

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file decides who can end a wait. A wait under a lock is stuck if its
// answers are held up: on the way to an answer, its goroutine takes that lock, or
// makes a wait that is stuck in turn. A WaitGroup needs all of its answers, so one
// that is held up is enough. Anything else needs just one, so all must be.

// A Stuck is a wait, under a lock, for code that takes that lock first.
type Stuck struct {
	Meeting
	Chain []Delay // from the awaited goroutine to the one that takes the lock
}

// A Delay is what a goroutine does before it answers a wait.
type Delay struct {
	First   Event
	Answers token.Pos
}

// maxChain is the most goroutines that a holder waits for, one behind another.
const maxChain = 2

// An inquiry asks what holds up the answers to one wait under a lock.
type inquiry struct {
	*builder
	Meeting
	holder *flow.Func
	guess  bool // it looks for a call of an unknown function, not for the lock

	free map[innerWait]bool // the second waits of chains that have been found not to be stuck
}

// An innerWait has all that decides whether the second wait of a chain is stuck. Many ways lead to each.
type innerWait struct {
	kind                Kind
	conduit             *conduit
	pos                 token.Pos
	steps               int
	occasional, dynamic bool
}

// judge records m, a wait at s, if it is stuck or may be.
func (b *builder) judge(s *site, m Meeting) {
	// A wait inside the function literal of a Do is shown where it is written.
	for len(m.Event.Trail) > 1 && s.at.Pos() < m.Event.Trail[1].pos && m.Event.Trail[1].pos < s.cursor.Node().End() {
		m.Event.Trail = m.Event.Trail[1:]
	}
	e := m.Event
	if e.recurs() || e.Kind == Transfer && s.at.Func.SetsUp() {
		return // A recursive call waits on another object, and nobody closes one that is still being opened.
	}
	q := inquiry{builder: b, Meeting: m, holder: s.at.Func, free: map[innerWait]bool{}}
	if chain := q.stuck(e, 1); chain != nil {
		b.out.Stuck = append(b.out.Stuck, Stuck{m, chain})
		return
	}
	if m.Once || e.cancellable {
		return
	}
	q.guess = true
	if e.Kind == Send && !b.oneShot(e.conduit) {
		b.out.Guessed = append(b.out.Guessed, Stuck{Meeting: m})
	} else if chain := q.stuck(e, maxChain); chain != nil && e.Kind != Transfer {
		b.out.Guessed = append(b.out.Guessed, Stuck{m, chain})
	}
}

// recurs reports whether the way to e makes one call twice.
func (e *Event) recurs() bool {
	for i, s := range e.Trail {
		if s.pos.IsValid() && slices.ContainsFunc(e.Trail[:i], func(earlier Step) bool { return earlier.pos == s.pos && earlier.Name == s.Name }) {
			return true
		}
	}
	return false
}

var closerName = regexp.MustCompile(`(?i)close|stop|shutdown|disconnect`)

// stuck returns what holds up the wait e, the nth of a chain, or nil.
func (q inquiry) stuck(e Event, nth int) []Delay {
	c := e.conduit
	if e.Kind == Send && (c.othersReceive || !c.unbuffered() && (e.occasional || !q.fills(c))) || e.Kind == Receive && (c.othersSend || c.measured) {
		return nil
	}
	var found []Delay
	for _, a := range c.answers {
		if a.closes && e.Kind == Receive && a.pos < last(e) && a.f.Cursor.Node().Pos() < last(e) && last(e) < a.f.Cursor.Node().End() {
			return nil // The waiter only drains a channel that it has closed.
		}
		if a.ends != e.Kind || a.f.InTest {
			continue
		}
		chain := q.heldUp(e, a, nth, 0)
		// A close of a channel that also has senders is for shutting down, which the holder may be doing. So is emptying one that has a steady receiver.
		final := (a.closes && c.sent && nth == 1 || a.drains && c.served()) && a.f != q.holder
		switch {
		case final, chain == nil && (e.Kind == Join || q.underLock(a)):
		case e.Kind == Transfer && (a.f.Decl == nil || !closerName.MatchString(a.f.Decl.Name.Name)):
			// It closes after an error or for a new connection, not to end a call.
		case chain == nil:
			return nil
		case found == nil:
			found = chain
		}
	}
	return found
}

// underLock reports whether a's function holds the lock in question for a, which therefore can't come during the wait.
// What the holder itself does beforehand may still end it.
func (q inquiry) underLock(a answer) bool {
	if a.f == q.holder && a.pos < q.Event.Trail[0].pos {
		return false
	}
	return a.at != nil && slices.ContainsFunc(q.Holds(*a.at), func(h flow.Hold) bool {
		return !h.Sometimes && !(h.Read && q.Read) && q.On.Class.Known() && q.LockRef(h.Place).Class == q.On.Class
	})
}

// last returns where the operation at the end of e's way is.
func last(e Event) token.Pos { return e.Trail[len(e.Trail)-1].pos }

// maxClimb is how many callers above an answer are searched.
const maxClimb = 3

// heldUp returns what comes before a, an answer to e, in a's function or in its callers.
func (q inquiry) heldUp(e Event, a answer, nth, climbed int) []Delay {
	if a.f == q.holder {
		return nil
	}
	f := q.local[a.f]
	loops := a.at != nil && q.repeated(a)
	if e.Kind == Send && !e.conduit.unbuffered() && !loops && q.Public(a.f) {
		return nil // Nothing shows how often it is called, and so whether the buffer fills.
	}
	armed := q.armedAt(a, e.conduit)
	// A function that receives once is sent to only when it has asked for that, and so has come as far as its receive.
	replied := e.Kind == Send && !loops && !a.f.Spawned()
	for _, s := range f.sites {
		// What set-up locks once is over before anyone waits for it.
		if replied || s.async || s.at.Pos() < armed || s.arms(e.conduit) || q.beforeMaking(s, a) || q.afterAnswer(s, a, e.conduit) || a.f.SetsUp() && !s.at.Loops() {
			continue
		}
		chain := q.delayAt(s, e, a, nth)
		if chain != nil && q.precedes(s, a, loops) {
			return chain
		}
	}
	// A group waits for each caller of a Done. If the Done depends on some state, though, the first caller makes it for all.
	owed := e.Kind == Join && !a.onState
	// What comes before a loop is over by the time that the loop is at work.
	if loops || a.given || climbed == maxClimb || !owed && q.Public(a.f) || armed.IsValid() {
		return nil
	}
	// The callers of a channel's one close stand for different outcomes, so the others don't make up for one that holds the lock.
	completes := a.closes && q.onlyClosed(e.conduit) && !e.cancellable && !e.conduit.context
	var found []Delay
	free := false // some caller is not held up
	for _, c := range f.callers {
		if c.at.Func.InTest {
			continue
		}
		var chain []Delay
		if !c.async {
			outer := answer{on: c.restate(q.builder, a.on), pos: a.pos, f: c.at.Func, at: &c.at, onState: a.onState}
			if c.deferred {
				outer.at, outer.pos = nil, c.at.Pos()
			}
			chain = q.heldUp(e, outer, nth, climbed+1)
			if chain != nil && completes && q.underLock(outer) {
				return chain
			}
		}
		free = free || chain == nil
		if found == nil {
			found = chain
		}
	}
	if free && !owed {
		return nil
	}
	return found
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

// armedAt returns where a's function last arms c, by itself or by a call that comes before a. Nothing earlier holds up a wait.
func (q inquiry) armedAt(a answer, c *conduit) token.Pos {
	f, pos := q.local[a.f], token.NoPos
	for _, x := range f.armings {
		if x.conduit == c {
			pos = max(pos, x.pos)
		}
	}
	for _, s := range f.sites {
		if s.at.Pos() < a.pos && !s.async && s.arms(c) {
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
			return []Delay{{call, a.pos}}
		}
		return nil
	}
	events := q.needs(s)
	if &s.at == a.at && !s.at.Loops() {
		events = s.own // Of the call that leads to a, only a Do's own acquisition is known to come first.
	}
	for _, e := range events {
		switch {
		case !q.credible(wait, e, nth):
		case e.Kind == Take && q.private(s, e.On):
			// The object is new, so this acquisition comes before any other goroutine's.
		case e.Kind == Take && q.conflicts(e, a):
			return []Delay{{e, a.pos}}
		case e.waits() && e.Kind != Transfer && e.Kind != Sleep && nth < maxChain && (wait.Kind != Send || wait.conduit.unbuffered()) &&
			e.conduit != wait.conduit && !e.cancellable:
			inner := innerWait{e.Kind, e.conduit, last(e), len(e.Trail), e.occasional, e.Dynamic}
			if q.free[inner] {
				continue
			}
			if chain := q.stuck(e, nth+1); chain != nil {
				return append([]Delay{{e, a.pos}}, chain...)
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
	// A goroutine that came to the holder's own code would wait for itself, lock or no lock.
	returns := len(e.Trail) > 2 && q.holder.Cursor.Node().Pos() <= last(e) && last(e) < q.holder.Cursor.Node().End()
	// A stored function may be what a goroutine runs, but which object it waits on is too unsure.
	// A WaitGroup is held up by any one of its goroutines, so there even a longer or unsure way is seldom wrong.
	return !returns && (q.Event.Kind == Join && steps <= maxJoinSteps || steps <= maxSteps && !wait.Dynamic)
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
			if t.function == nil || b.InTest(from.expr.Pos()) {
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

// conflicts reports whether take, on the way to a, waits for the holder's lock.
func (q inquiry) conflicts(take Event, a answer) bool {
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
	// Several types can embed one lock. If the other goroutine takes that of the object that it answers on, the holder must hold the same one.
	if take.On.Beside(a.on) && !q.On.Beside(q.Event.On) && q.On.Class.Type() != q.Event.On.Class.Type() {
		return false
	}
	return take.On.Class == q.On.Class && !q.On.Apart(q.Event.On, take.On, a.on)
}

// restate returns r, which is in the terms of c's callee, in the caller's.
func (c caller) restate(b *builder, r flow.Ref) flow.Ref {
	if outer := b.Outside(r, c.target.flow); outer.Param != 0 {
		return outer.From(b.ref(c.target.operand(outer.Param, c.in.args)))
	}
	return r
}
