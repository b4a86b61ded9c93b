package summary

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"sync"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// An upcall is a package's call of a callback that an importer has given it. One that is made
// under a lock puts that lock before all that the callback takes, whichever goroutine makes it.

// noteUpcall records that e, a Callback at s, is under h.
func (b *builder) noteUpcall(s *site, h Hold, e Event) {
	from, to := h.On.Class, e.On.Class
	if h.Once || h.Sometimes || !from.Known() || from.Generic || from.Scope != b.pass.Pkg.Path() || to.Scope != from.Scope {
		return
	}
	i := slices.IndexFunc(b.upcalls, func(o Order) bool { return o.From == from && o.To == to && o.Event.Method == e.Method })
	if o := (Order{from, to, Meeting{Hold: h, Event: e}, b.gates(s, e.Under)}); i < 0 {
		b.upcalls = append(b.upcalls, o)
	} else if len(e.Trail) < len(b.upcalls[i].Event.Trail) {
		b.upcalls[i] = o
	}
}

// answerUpcalls adds the orders that come of the callbacks which this package gives to those that it imports.
func (b *builder) answerUpcalls() {
	for _, pkg := range b.pass.Pkg.Imports() {
		var fact orderFact
		if !b.pass.ImportPackageFact(pkg, &fact) {
			continue
		}
		b.judgeForeign(fact.Waits)
		for _, up := range fact.Upcalls {
			keepers := sync.OnceValue(func() int { return b.fieldsWith(up.From) })
			for _, given := range b.entrusted[up.To] {
				targets := b.functionsIn(given, up.Event.Method)
				for _, t := range targets {
					t.sole = len(b.entrusted[up.To]) == 1 && len(targets) == 1
					b.answerUpcall(up, keepers, t, Step{Name: pkg.Name() + "'s call of " + t.name, pos: given.Pos()})
				}
			}
		}
	}
}

// fieldsWith returns how many fields of this package's structs have an object of the type that declares lock.
func (b *builder) fieldsWith(lock flow.Class) int {
	n := 0
	for c := range b.preorder((*ast.StructType)(nil)) {
		for _, field := range c.Node().(*ast.StructType).Fields.List {
			named, ok := types.Unalias(flow.Deref(b.info.TypeOf(field.Type))).(*types.Named)
			if ok && named.Obj().Name() == lock.Type() && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == lock.Scope {
				n += max(1, len(field.Names))
			}
		}
	}
	return n
}

// reenters reports whether e, an event of a callback, takes the very lock that up calls it under.
// It is taken to if the callback reaches the lock from its own object or arguments, and the package has no second field for a keeper.
func (b *builder) reenters(up Order, keepers func() int, e Event) bool {
	return e.Kind == Take && e.On.Class == up.From && !e.Once && !e.Reentrant && !up.Reentrant && len(e.Trail) < maxDepth-2 &&
		e.On.SameRoot(e.On) && !strings.Contains(e.On.Path, "[") && len(e.Released) == 0 && keepers() <= 1
}

// relocksBy reports whether some second lock has already been found by way of e, at a call of the keeper.
func (b *builder) relocksBy(e Event) bool {
	return slices.ContainsFunc(b.out.Relocks, func(r Relock) bool { return slices.Contains(r.Event.Trail, e.Trail[0]) })
}

// answerUpcall adds the orders and the second locks that up makes when it calls t, by the step first. keepers is fieldsWith for up's lock.
func (b *builder) answerUpcall(up Order, keepers func() int, t target, first Step) {
	for _, e := range t.events {
		if b.reenters(up, keepers, e) && !b.relocksBy(e) {
			e.Trail = append([]Step{first}, e.Trail...)
			b.out.Relocks = append(b.out.Relocks, Relock{Meeting{Hold: up.Hold, Event: e}, t.flow})
		}
		if e.waits() && e.Kind != Transfer && len(e.Released) == 0 && keepers() <= 1 {
			e.Trail = append([]Step{first}, e.Trail...)
			b.inquire(Meeting{Hold: up.Hold, Event: e}, t.flow)
		}
		if e.Kind != Take || e.Once || e.Forked || !e.On.Class.Known() || e.On.Class.Scope == up.From.Scope {
			continue
		}
		// A method is given to its own object's keeper. Any other object of this package may well have a different one, but not a part that is a third package's.
		receiver := e.On.Param == 1 || e.On.Var() != nil && e.On.Var().Kind() == types.RecvVar
		if !(receiver && (e.On.Owner() == "" || e.On.Class.Scope != b.pass.Pkg.Path() && !strings.Contains(e.On.Path, "["))) && keepers() > 1 {
			continue
		}
		e.On, e.Dynamic, e.Forked, e.Trail = flow.Ref{Class: e.On.Class}, true, !t.sole, append([]Step{first}, e.Trail...)
		b.out.Orders = append(b.out.Orders, Order{up.From, e.On.Class, Meeting{Hold: up.Hold, Event: e}, withHolds(up.Gates, e.Under)})
	}
}
