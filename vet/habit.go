package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A habit is the lock that the code mostly holds for a datum.
type habit struct {
	*datum
	lock    *types.Var
	way     []*types.Var // from the datum's object to the lock, if that is in another object
	with    []access
	without []slip

	fixed bool // the datum seems to keep its value while it is in use

	// These count the functions that do and don't hold the lock. A function
	// and its literals are one, since a single hold can cover them all.
	keepers, slippers int
	writers           int // those of the keepers that change the datum once it is set up
}

// A slip is an access without the lock, and the way to it.
type slip struct {
	access
	gap *flow.Gap
}

// habitOf returns nil if d is never used under a lock, or doesn't change.
func (in *inference) habitOf(d *datum) *habit {
	if !slices.ContainsFunc(d.uses, func(a access) bool {
		return a.use == write && (!a.setsUp() || a.restarts()) && !in.Private(a.object, a.at)
	}) {
		return nil
	}
	h := &habit{datum: d, lock: d.usualLock(in.Package, d.locks(in.Package, write))}
	if h.lock == nil {
		h.lock = d.usualLock(in.Package, d.locks(in.Package, read))
	}
	if h.lock == nil && !h.findDistantLock(in.Package) {
		return nil
	}
	h.fixed = d.fixed(in.Package)
	for _, a := range d.uses {
		switch gap := in.lacks(h, a, nil); {
		case gap != nil:
			h.without = append(h.without, slip{a, gap})
		case slices.Contains(in.Around(a.at), h.lock) && !in.Private(a.object, a.at):
			h.with = append(h.with, a)
		}
	}
	h.without = slices.DeleteFunc(h.without, func(s slip) bool {
		return !slices.ContainsFunc(h.with, func(w access) bool { return in.unordered(h, s, w) })
	})
	keepers, slippers, writers := map[*ast.FuncDecl]bool{}, map[*ast.FuncDecl]bool{}, map[*ast.FuncDecl]bool{}
	for _, a := range h.with {
		keepers[a.at.Func.Decl] = true
		if a.use == write && !a.setsUp() {
			writers[a.at.Func.Decl] = true
		}
	}
	for _, s := range h.without {
		slippers[s.at.Func.Decl] = true
	}
	h.keepers, h.slippers, h.writers = len(keepers), len(slippers), len(writers)
	return h
}

// findDistantLock gives h a lock that is not on the way to its datum. That is an owner's, which two uses reach
// from the datum's own object, as in c.server.mu, or one that a function takes and then uses the datum without.
// What a function is given as an argument may well be its caller's alone.
func (h *habit) findDistantLock(p *flow.Package) bool {
	most := 1
	for _, lock := range h.locks(p, write) {
		var way []*types.Var
		held, reached, dropped := 0, 0, false
		for _, a := range h.uses {
			place, takes := a.at.Func.Taken(lock)
			if !slices.Contains(p.Around(a.at), lock) {
				dropped = dropped || takes && p.MayHaveLocked(a.at) && a.at.Func.Param(a.object.Root()) < 2
				continue
			}
			held++
			// A lock in the datum itself, or in a part beside it, is there for that part.
			if fields := place.WayFrom(a.object); len(fields) > 1 && fields[0] != h.variable && isPointer(fields[0].Type()) {
				way, reached = fields, reached+1
			}
		}
		if reached < 2 {
			way = nil
		}
		if held > most && lock.IsField() && (way != nil || dropped) && !h.writtenByReaders(lock) {
			h.lock, h.way, most = lock, way, held
		}
	}
	return h.lock != nil
}

// writtenByReaders reports whether the functions that take lock to write d, by themselves or by a helper, take only
// its read side. It is then there for something else, as it is when an iterator moves its own cursor.
func (d *datum) writtenByReaders(lock *types.Var) bool {
	var takers []*flow.Func
	for _, a := range d.uses {
		if a.use == write {
			takers = append(takers, a.at.Func)
			for _, call := range a.at.Func.Calls() {
				takers = append(takers, call.Func)
			}
		}
	}
	takers = slices.DeleteFunc(takers, func(f *flow.Func) bool { return !f.Takes(lock) })
	return len(takers) > 0 && !slices.ContainsFunc(takers, func(f *flow.Func) bool { return f.TakesForWriting(lock) })
}

// lacks returns a way to a that has neither h's lock nor any of others, or nil.
func (in *inference) lacks(h *habit, a access, others []*types.Var) *flow.Gap {
	lock, _ := h.lockFor(a)
	gap := in.Missing(a.at, flow.Need{Lock: unwrap(lock, h.lock), For: &a.object, Inferred: true, Or: others})
	if gap != nil {
		gap.Goroutine = gap.Goroutine || gap.Start.Spawned()
	}
	return gap
}

// unordered reports whether s conflicts with w, and no second lock that both hold keeps them apart.
func (in *inference) unordered(h *habit, s slip, w access) bool {
	if !h.clash(s.access, w) {
		return false
	}
	others := slices.DeleteFunc(in.Around(w.at), func(lock *types.Var) bool { return lock == h.lock })
	return len(others) == 0 || in.lacks(h, s.access, others) != nil
}

// usedBy reports whether f takes the lock and uses the datum under it.
func (h *habit) usedBy(f *flow.Func) bool {
	return f.Takes(h.lock) && slices.ContainsFunc(h.with, func(a access) bool { return a.at.Func == f })
}

// writtenBy reports whether f writes the datum under the lock.
func (h *habit) writtenBy(f *flow.Func) bool {
	return slices.ContainsFunc(h.with, func(a access) bool { return a.use == write && a.at.Func == f })
}

// lockFor returns h's lock for a. It is in an unknown object if neither a's object nor its function leads to one that has it.
func (h *habit) lockFor(a access) (lock flow.Place, known bool) {
	if !h.lock.IsField() {
		return flow.Variable(h.lock), true
	}
	if lock, _, ok := a.object.LockOnTheWay(h.lock); ok {
		return lock, true
	}
	if h.way != nil {
		return a.object.Select(h.way...), true
	}
	if lock, ok := a.at.Func.Taken(h.lock); ok {
		return lock, true
	}
	return flow.Place{}.Select(h.lock), false
}

// nameFor returns h's lock as the code at a would write it, or "" if it is in an unknown object.
func (h *habit) nameFor(a access) string {
	lock, known := h.lockFor(a)
	if sel, ok := a.expr.(*ast.SelectorExpr); ok && a.owner != nil && hasField(a.owner, h.lock) {
		return types.ExprString(sel.X) + "." + h.lock.Name()
	}
	if !known {
		return ""
	}
	return lock.String()
}

// unwrap returns the lock that is embedded in pl, a lock of that declaration, if pl only wraps one. Otherwise it returns pl.
func unwrap(pl flow.Place, class *types.Var) flow.Place {
	inner, _ := lookup(class.Pkg(), class.Type(), "")
	return pl.Select(inner...)
}
