package summary

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A Relock is a lock being taken by its holder.
type Relock struct {
	Meeting
	In *flow.Func // where the way to the second lock starts
}

// An Order is one lock being taken while another is held.
type Order struct {
	From, To flow.Class
	Meeting
	Gates []Gate // all that is held meanwhile, From included
}

// A Gate is a lock that is held around an Order.
type Gate struct {
	Class flow.Class
	Read  bool
}

// A heldWait is a wait under a lock, which is judged once all orders are known.
type heldWait struct {
	*site
	Meeting
}

// A caller is a place from which a function of this package is called.
type caller struct {
	*site
	target target
	in     invocation
}

// relock returns the hold that keeps e from ever getting its lock.
func (e *Event) relock() (Hold, bool) {
	if e.Kind != Take {
		return Hold{}, false
	}
	same := slices.DeleteFunc(slices.Clone(e.Under), func(h Hold) bool {
		return h.Once != e.Once || !h.On.Is(e.On) && !e.On.LeadsBackTo(h.On) && (!e.On.MadeBy(h.On) || last(*e) == h.taken)
	})
	if len(same) == 0 {
		return Hold{}, false
	}
	if h := same[0]; !e.Awaited && (h.Reentrant && (e.Reentrant || e.Locker) || h.Locker && e.Reentrant) {
		return h, !e.Read && !slices.ContainsFunc(same, func(h Hold) bool { return !h.Read })
	}
	return same[0], true
}

// alternative reports whether h is taken in one branch, and the way to e has another that is there to rule it out.
// A second read hold may well have gone unnoticed even so, since it nearly always gets through.
func (b *builder) alternative(h Hold, e Event) bool {
	if !h.Sometimes || h.Read && e.Read || !slices.ContainsFunc(e.Trail, func(s Step) bool { return s.InBranch }) {
		return false
	}
	if !h.taken.IsValid() {
		return e.Branches() > 0 // The hold is another package's, which may well make the same test for the second.
	}
	var way []token.Pos
	for _, s := range e.Trail {
		way = append(way, s.pos)
	}
	return b.RulesOut(h.taken, way)
}

// order returns the two ends of the Order that h and e make at s, if they make one that is new.
func (s *site) order(h Hold, e Event) (from, to flow.Class, ok bool) {
	from, to = h.On.Class, e.On.Class
	// A Once waits only on its first run, which for set-up is usually over before the other order can begin.
	if e.Kind != Take || h.Met || h.Once && !h.Final || e.Once && !e.Final || !from.Known() || !to.Known() ||
		slices.ContainsFunc(e.Under, func(h Hold) bool { return h.On.Is(e.On) }) {
		return from, to, false
	}
	if from == to {
		parent, child := from, to
		parent.Name, child.Name = from.Name+" of a parent", to.Name+" of a child"
		switch {
		case h.On.Has(e.On):
			return parent, child, true
		case e.On.Has(h.On):
			return child, parent, true
		}
		// Two objects of one type are otherwise told apart only by the variables that a goroutine has them in.
		from, to = instance(h.On), instance(e.On)
		return from, to, from.Known() && to.Known() && from != to && (s.async || s.at.Func.Spawned())
	}
	return from, to, true
}

func instance(r flow.Ref) flow.Class {
	switch v := r.Var(); {
	case strings.Contains(r.Owner(), "["):
	case v != nil && v.Kind() == types.LocalVar:
		return flow.Class{Scope: fmt.Sprint(v.Pos()), Name: v.Name() + r.Path}
	case r.Global != "":
		i := strings.LastIndexByte(r.Global, '.')
		return flow.Class{Scope: r.Global[:i], Name: r.Global[i+1:] + r.Path}
	}
	return flow.Class{}
}

// conclude fills in the result, once the summaries are complete.
func (b *builder) conclude() {
	for _, f := range b.funcs {
		for _, s := range b.local[f].sites {
			for _, in := range s.calls {
				b.invoke(s, in, callsOnly, 0, func(t target, in invocation) {
					if t.flow != nil {
						t.callers = append(t.callers, caller{s, t, in})
					}
				})
			}
		}
	}
	for _, f := range b.funcs {
		for _, s := range b.local[f].sites {
			b.leftHeld(s)
			b.heldCall(s)
			sc := everything
			if !b.holds(s) || s.async {
				sc = underHolds
			}
			for _, e := range b.events(s, sc) {
				b.meet(s, e)
			}
		}
	}
	b.orders = b.indexOrders()
	for _, w := range b.heldWaits {
		b.judge(w.site, w.Meeting)
	}
}

// meet records what comes of e, an event at s, and the holds that it is under.
func (b *builder) meet(s *site, e Event) {
	// A plain way to a second lock counts even if it is too long for anything else.
	far := e.tooFar() && !e.waits()
	if far && e.Dynamic {
		return
	}
	if h, ok := e.relock(); ok && e.Awaited {
		if !h.Sometimes && (!h.Read || !e.Read || b.written[h.On.Class]) {
			b.out.Stuck = append(b.out.Stuck, Stuck{Meeting: Meeting{Hold: h, Event: e}})
		}
		return
	} else if ok {
		if !b.alternative(h, e) {
			b.out.Relocks = append(b.out.Relocks, Relock{Meeting{Hold: h, Event: e}, s.at.Func})
		}
		return
	}
	if far {
		return
	}
	holds := e.Under
	if e.Kind == Sleep && len(e.Released) == 0 && len(holds) > 0 {
		holds = holds[:len(holds)-1] // The Cond's own lock is not known, so it is taken to be the innermost.
	}
	for _, h := range holds {
		if from, to, ok := s.order(h, e); ok && !b.amongStandard(from, to) && !b.unshared(s, h.On, 0) && !b.unshared(s, e.On, 0) {
			gates := b.gates(s, e.Under)
			if i := slices.Index(gates, Gate{h.On.Class, h.Read}); i >= 0 {
				gates[i].Class = from
			}
			b.out.Orders = append(b.out.Orders, Order{from, to, Meeting{Hold: h, Event: e}, gates})
		} else if e.Kind == Callback {
			b.noteUpcall(s, h, e)
		} else if e.waits() && !h.Met && !h.Sometimes {
			b.heldWaits = append(b.heldWaits, heldWait{s, Meeting{Hold: h, Event: e}})
		}
	}
}

// amongStandard reports whether from and to are both in one standard package that this one imports. Such a package has its own
// orders right, so any other comes of nesting the callbacks of two of its objects.
func (b *builder) amongStandard(from, to flow.Class) bool {
	return from.Scope == to.Scope && slices.ContainsFunc(b.pass.Pkg.Imports(), func(pkg *types.Package) bool { return pkg.Path() == from.Scope && b.standard(pkg) })
}

// leftHeld finds a Lock that only some paths reach with the lock held.
func (b *builder) leftHeld(s *site) {
	call, ok := s.cursor.Node().(*ast.CallExpr)
	if !ok || len(s.own) != 1 || s.async {
		return
	}
	if op, ok := b.OpOf(call); ok && op.Verb == flow.Lock && !op.Targets[0].Reentrant {
		if h, ok := b.LeftHeld(s.at, op.Targets[0]); ok && !slices.ContainsFunc(b.Holds(s.at), func(o flow.Hold) bool { return o.Text == h.Text && !o.Sometimes }) {
			b.out.Relocks = append(b.out.Relocks, Relock{Meeting: Meeting{b.hold(h), s.own[0]}, In: s.at.Func})
		}
	}
}

// unknownCall returns the call at s if it is of a function value that could be anything.
func (b *builder) unknownCall(s *site) (Event, bool) {
	call, ok := s.cursor.Node().(*ast.CallExpr)
	if !ok || len(s.own) > 0 || s.async {
		return Event{}, false
	}
	v, ok := typeutil.Callee(b.info, call).(*types.Var)
	if !ok || !v.IsField() && v.Kind() != types.ParamVar && v.Kind() != types.LocalVar || b.FuncOf(call.Fun) != nil ||
		v.Type().String() == "context.CancelFunc" || len(b.sources(v.Origin())) > 0 {
		return Event{}, false
	}
	return Event{Kind: Call, Trail: []Step{{Name: types.ExprString(call.Fun), pos: call.Pos()}}}, true
}

// heldCall finds a call of an unknown function by the function that holds a lock.
func (b *builder) heldCall(s *site) {
	e, ok := b.unknownCall(s)
	if !ok {
		return
	}
	b.context(s)
	holds := s.holds
	if callers := b.local[s.at.Func].callers; len(holds) == 0 && len(callers) == 1 && s.at.Func.Literal() {
		holds = callers[0].in.under // It is the body of a Do.
	}
	if i := slices.IndexFunc(holds, func(h Hold) bool { return !h.Once }); i >= 0 {
		b.out.Guessed = append(b.out.Guessed, Stuck{Meeting: Meeting{Hold: holds[i], Event: e}})
	}
}

// unshared reports whether r's object is under construction at s, or at every call that leads there.
func (b *builder) unshared(s *site, r flow.Ref, depth int) bool {
	f := s.at.Func
	if b.private(s, r) {
		return true
	}
	param, callers := b.Outside(r, f).Param, b.local[f].callers
	return param != 0 && depth < 3 && len(callers) > 0 && !b.Public(f) && !slices.ContainsFunc(callers, func(c caller) bool {
		arg := b.ref(c.target.operand(param, c.in.args))
		serves := c.at.Loops() && c.at.Func.Param(arg.Var()) != 0 // A loop that is given an object is that object's life, not its making.
		return c.async || serves || !b.unshared(c.site, arg, depth+1)
	})
}

// gates returns holds, and what every caller of s's function holds.
func (b *builder) gates(s *site, holds []Hold) []Gate {
	var gates []Gate
	if !s.async {
		gates = b.entry(b.local[s.at.Func])
	}
	return withHolds(gates, holds)
}

// withHolds returns a new list of gates and of those holds whose declarations are known.
func withHolds(gates []Gate, holds []Hold) []Gate {
	gates = slices.Clone(gates)
	for _, h := range holds {
		if h.On.Class.Known() {
			gates = append(gates, Gate{h.On.Class, h.Read})
		}
	}
	return gates
}

// entry returns what all of f's callers hold.
func (b *builder) entry(f *function) []Gate {
	if f.entered || b.Public(f.flow) {
		return f.gates
	}
	f.entered = true
	var common []Gate
	for i, c := range f.callers {
		b.context(c.site)
		gates := b.gates(c.site, slices.Concat(c.holds, c.in.under))
		if i > 0 {
			gates = slices.DeleteFunc(gates, func(g Gate) bool { return !slices.Contains(common, g) })
		}
		common = gates
		if len(common) == 0 {
			break
		}
	}
	f.gates = common
	return common
}
