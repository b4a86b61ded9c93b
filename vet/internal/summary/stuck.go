package summary

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file decides who can end a wait. A wait under a lock is stuck if its
// answers are held up (delay.go): on the way to an answer, its goroutine takes that
// lock, or makes a wait that is stuck in turn. A WaitGroup needs all of its answers,
// so one that is held up is enough. Anything else needs just one, so each goroutine
// that could give one must be held up.

// A Stuck is a wait, under a lock, for code that takes that lock first.
type Stuck struct {
	Meeting
	Chain []Delay // from the awaited goroutine to the one that takes the lock; nil if the Event is Awaited, and so has that in its own way
}

// A Delay is what a goroutine does before it answers a wait.
type Delay struct {
	First     Event
	Answers   token.Pos
	Leaving   bool      // the goroutine has left the loop or the select that answers
	Gone      bool      // it has done so for good, and First is its time limit
	Dismissed token.Pos // where the code that makes First has told the goroutine that answers to stop
	always    bool      // no path to the answer goes round First
}

// maxChain is the most goroutines that a holder waits for, one behind another.
const maxChain = 2

// An inquiry asks what holds up the answers to one wait under a lock.
type inquiry struct {
	*builder
	Meeting
	holder *flow.Func // nil if it is in another package
	guess  bool       // it looks for a call of an unknown function, not for the lock

	callback *Event // if set, it looks for a call of this stored callback instead

	free map[innerWait]bool // the second waits of chains that have been found not to be stuck
}

// An innerWait has all that decides whether the second wait of a chain is stuck. Many ways lead to each.
type innerWait struct {
	conduit    *conduit
	pos        token.Pos
	steps      int
	occasional bool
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
	if b.inquire(m, s.at.Func) || m.Once || e.cancellable() {
		return
	}
	q := inquiry{builder: b, Meeting: m, holder: s.at.Func, guess: true}
	if e.Kind == Send && !b.oneShot(e.conduit) {
		b.out.Guessed = append(b.out.Guessed, Stuck{Meeting: m})
	} else if chain := q.stuck(e, maxChain); chain != nil && e.Kind != Transfer {
		b.out.Guessed = append(b.out.Guessed, Stuck{Meeting: m, Chain: chain})
	}
}

// inquire records m, a wait that holder makes, and reports true, if it is stuck.
func (b *builder) inquire(m Meeting, holder *flow.Func) bool {
	q := inquiry{builder: b, Meeting: m, holder: holder, free: map[innerWait]bool{}}
	chain := q.stuck(m.Event, 1)
	if chain == nil {
		chain = q.unclosed(m.Event)
	}
	if chain == nil {
		chain = q.dismissed(m.Event)
	}
	if chain != nil {
		b.out.Stuck = append(b.out.Stuck, Stuck{m, chain})
	}
	return chain != nil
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

// stuck returns what holds up the wait e, the nth of a chain, or nil.
//
// A case of a select is there because the others may not come. So one that the lock keeps from coming is stuck, unless there is a time limit.
func (q inquiry) stuck(e Event, nth int) []Delay {
	timed := e.cancellable() && e.choice.timed && !e.awaitsExit()
	// A sleep that only shutting down would cut short is meant to last.
	if timed && (e.Kind != Receive || e.conduit.context || slices.ContainsFunc(e.conduit.answers, answer.shutsDown)) || e.cancellable() && q.closesExit(e, e) {
		return nil
	}
	if e.cancellable() && e.Kind == Receive && e.conduit.onlyClosed() && slices.ContainsFunc(e.choice.sends, func(c *conduit) bool { return q.alwaysServed(e, c) }) {
		return nil // The send ends the select. If its receiver needs the lock, that is a finding of its own.
	}
	chain := q.unanswered(e, nth)
	if timed && (len(chain) != 1 || !chain[0].always) {
		return nil // A time limit makes up for a delay, but not for an answer that can never come.
	}
	if chain != nil && e.cancellable() && e.choice.rivals && (e.choice.timed || len(chain) > 1 || chain[0].Leaving) {
		return nil // With other work to wait for, only the plainest cause counts.
	}
	return chain
}

// alwaysServed reports whether a goroutine receives from c in a select that it leaves only once e's channel is closed.
// One that also waits for that close elsewhere may get stuck there.
func (q inquiry) alwaysServed(e Event, c *conduit) bool {
	return slices.ContainsFunc(c.answers, func(a answer) bool {
		if !a.serves() || a.site == nil || !a.f.Spawned() {
			return false
		}
		loop, ok := q.loopOf(a)
		own, selects := clauseOf(a.site.cursor)
		if !ok || !selects || slices.ContainsFunc(q.local[a.f].sites, func(s *site) bool {
			clause, _ := clauseOf(s.cursor)
			return !s.async && clause.Parent() != own.Parent() && slices.ContainsFunc(q.needs(s), func(wait Event) bool { return wait.conduit == e.conduit })
		}) {
			return false
		}
		return !q.jumpsOut(loop, e, a, true) && !slices.ContainsFunc(otherClauses(a.site.cursor), func(other *ast.CommClause) bool {
			_, ch := q.operation(other)
			return quits(other) && (ch == nil || q.channel(ch) != e.conduit)
		})
	})
}

// unclosed returns what holds up the close of e's channel, if nothing else is sure to end e: it listens for
// input, or is a send to a method that its callers may stop calling.
func (q inquiry) unclosed(e Event) []Delay {
	c := e.conduit
	if i := slices.IndexFunc(c.answers, answer.shutsDown); i >= 0 && e.Kind == Receive && !e.cancellable() && c.sent && c.inField && q.listens(e) {
		return q.heldUp(e, c.answers[i], maxChain, 0)
	}
	if e.Kind != Send || e.cancellable() || c.othersReceive || !c.served() || !c.unbuffered() && !q.mayFill(e) {
		return nil
	}
	var found []Delay
	for _, a := range c.answers {
		switch {
		case a.serves() && !slices.ContainsFunc(q.Entries(a.f), q.Public):
			return nil
		case a.closes && a.f.TearsDown() && found == nil:
			closing := e
			closing.Kind = Receive
			found = q.heldUp(closing, a, maxChain, 0)
		}
	}
	return found
}

var listenerName = regexp.MustCompile(`^(?i:read|recv|receive|accept|next|pop|dequeue|take)`)

// isListener reports whether f is named for waiting for input.
func isListener(f *flow.Func) bool { return !f.Literal() && listenerName.MatchString(f.Decl.Name.Name) }

// listens reports whether e waits for input that nobody has asked for. It does if a goroutine
// loops over its channel, or if the name of the holder or of one of its callees says so.
func (q inquiry) listens(e Event) bool {
	return q.holder != nil && isListener(q.holder) || slices.ContainsFunc(e.conduit.answers, func(a answer) bool { return a.pos == last(e) && a.f.Spawned() && q.rangeAt(a) != nil }) ||
		slices.ContainsFunc(e.Trail[:len(e.Trail)-1], func(s Step) bool { return listenerName.MatchString(s.Name) })
}

var closerName = regexp.MustCompile(`(?i)close|stop|shutdown|disconnect`)

// mayWait reports whether e can have to wait for answers that are all in sight.
func (q inquiry) mayWait(e Event) bool {
	c := e.conduit
	switch e.Kind {
	case Send:
		return (!c.othersReceive || q.consumed(c) || c.iterates()) && (c.unbuffered() || c.streamed && q.mayFill(e) || q.isSemaphore(c) && !q.measures(e))
	case Receive:
		// Whoever is given a channel that only its maker's package closes has it to wait on. Whoever gives a permit back has put it there.
		return !q.measures(e) && !q.isSemaphore(c) && (!c.othersSend || !c.sent && len(c.sizes) > 0)
	}
	return true
}

// mayFill reports whether e, a send, can find its buffer full. A channel that is no object's is taken to have been made with enough room.
func (q inquiry) mayFill(e Event) bool {
	c := e.conduit
	return !e.occasional && c.inField && (len(c.sizes) > 0 || c.shape != nil) && !slices.ContainsFunc(c.sizes, q.counts) && !q.measures(e)
}

// measures reports whether the way to e may ask how full its channel is. Any function of the package that asks, and has one result, may be a getter for that.
func (q inquiry) measures(e Event) bool {
	return slices.ContainsFunc(e.conduit.measuredIn, func(f *flow.Func) bool {
		return f.Sig.Results().Len() == 1 && len(f.Calls()) > 0 || e.passes(f)
	})
}

// consumed reports whether a goroutine of this package receives from c all the time. A getter or an exported field that hands c out is then for senders.
func (b *builder) consumed(c *conduit) bool {
	return c.streamed && slices.ContainsFunc(c.answers, func(a answer) bool { return a.serves() && b.runners(a.f) != nil })
}

// runners returns the functions at which the goroutines that can run f start, or nil unless the package starts them all.
func (b *builder) runners(f *flow.Func) []*flow.Func {
	entries := b.Entries(f)
	if slices.ContainsFunc(entries, func(g *flow.Func) bool { return !g.Spawned() && (g.Literal() || g.Decl.Name.IsExported()) }) {
		return nil
	}
	return entries
}

// unanswered returns what holds up all that could answer e itself, or nil.
func (q inquiry) unanswered(e Event, nth int) []Delay {
	if !q.mayWait(e) {
		return nil
	}
	c := e.conduit
	var found []Delay
	var held, free []answer
	for _, a := range c.answers {
		if a.closes && e.Kind == Receive && a.pos < last(e) && flow.Spans(a.f.Cursor.Node(), last(e)) {
			return nil // The waiter only drains a channel that it has closed.
		}
		if a.ends != e.Kind {
			continue
		}
		chain := q.heldUp(e, a, nth, 0)
		// A close of a channel that also has senders is for shutting down, which the holder may be doing. So is emptying one that has a steady receiver.
		final := (a.closes && c.sent && nth == 1 || a.drains && c.served()) && a.f != q.holder
		// A channel that a constructor closes only stands in until there is a real one.
		standIn := a.closes && a.at != nil && a.f.Makes() && a.f.Sig.Recv() == nil
		switch {
		case final, chain == nil && (standIn || e.Kind == Join || e.Kind == Send && c.iterates() || q.underLock(a)):
		case e.Kind == Transfer && (a.f.Decl == nil || !closerName.MatchString(a.f.Decl.Name.Name)):
			// It closes after an error or for a new connection, not to end a call.
		case chain == nil:
			free = append(free, a)
		default:
			held = append(held, a)
			if found == nil {
				found = chain
			}
		}
	}
	if slices.ContainsFunc(free, func(a answer) bool { return !q.stopsWith(a, held) }) {
		return nil
	}
	return found
}

// stopsWith reports whether a, which nothing holds up, can come only from goroutines that are held up on their way to other answers.
func (q inquiry) stopsWith(a answer, held []answer) bool {
	if len(held) == 0 || a.f == q.holder {
		return false
	}
	runners := q.runners(a.f)
	return runners != nil && !slices.ContainsFunc(runners, func(runner *flow.Func) bool {
		return !slices.ContainsFunc(held, func(other answer) bool {
			// A wait for one value is over if a has come first.
			first := a.ends != Send && a.f == other.f && a.at != nil && !a.at.Loops() && (other.at == nil || a.at.Reaches(*other.at))
			return !first && slices.Contains(q.Entries(other.f), runner)
		})
	})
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
