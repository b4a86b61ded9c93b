package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A habit is the lock that the code mostly holds for a datum.
type habit struct {
	lock     *types.Var
	declared bool // a comment says so too
	with     []access
	writes   []access // those of with that are writes
	without  []slip
}

// A slip is an access without the lock, and the way to it.
type slip struct {
	access
	gap *flow.Gap
}

// habitOf returns nil if d is never used under a lock, or doesn't change.
func (in *inference) habitOf(d *datum) *habit {
	locks := d.locks(in.Package, write)
	if locks == nil && slices.ContainsFunc(d.uses, func(a access) bool { return a.use == write }) {
		locks = d.locks(in.Package, read)
	}
	h := &habit{lock: d.usualLock(in.Package, locks)}
	if h.lock == nil || d.fixed(in.Package) {
		return nil
	}
	locks = slices.DeleteFunc(locks, func(lock *types.Var) bool { return lock == h.lock })
	for _, a := range d.uses {
		lock, _ := h.lockFor(a)
		// One who holds any lock that a writer holds may be following a rule that we don't know.
		gap := in.Missing(a.at, flow.Need{Lock: lock, For: &a.object, Inferred: true, Or: locks})
		switch {
		case gap != nil:
			gap.Goroutine = gap.Goroutine || gap.Start.Spawned()
			h.without = append(h.without, slip{a, gap})
		case slices.Contains(in.Around(a.at), h.lock) && !in.Private(a.object, a.at):
			h.with = append(h.with, a)
			if a.use == write {
				h.writes = append(h.writes, a)
			}
		}
	}
	return h
}

// advertises reports whether w is made by an exported function that takes h's lock, or by
// its helper. Such a function invites calls while the object is in use.
func (h *habit) advertises(w access) bool {
	locks := func(f *flow.Func) bool { return f.Decl != nil && f.Decl.Name.IsExported() && f.Takes(h.lock) }
	return locks(w.at.Func) || slices.ContainsFunc(w.at.Func.Calls(), func(c flow.Call) bool { return !c.Async && locks(c.Func) })
}

// lockFor returns h's lock for a. It is in an unknown object if a doesn't come by way of one that has it.
func (h *habit) lockFor(a access) (lock flow.Place, known bool) {
	if !h.lock.IsField() {
		return flow.Variable(h.lock), true
	}
	if lock, _, ok := a.object.LockOnTheWay(h.lock); ok {
		return lock, true
	}
	return flow.Place{}.Select(h.lock), false
}

// nameFor returns h's lock as the code at a would write it, or "" if a doesn't come by way of an object that has it.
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
