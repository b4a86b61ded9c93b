package vet

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// checkDemands reports calls, without the lock, of functions whose name or comment
// asks for it. Those at the positions in told have been reported by way of a field.
func checkDemands(pass *analysis.Pass, p *flow.Package, told map[token.Pos]bool) {
	relies := sync.OnceValue(func() map[*flow.Func][]*types.Var { return reliances(pass, p) })
	var causes causes
	for _, f := range p.Funcs {
		words, demands := f.Demands()
		if !demands || f.InTest || hasLockFlag(f) {
			continue
		}
		lock, ok := demanded(p, f, words, relies()[f])
		if !ok {
			continue
		}
		var bare []flow.Call
		for _, call := range f.Calls() {
			need := flow.Need{Lock: unwrap(p.AtCall(lock, f, call), lock.Class()), For: new(p.AtCall(lock.Owner(), f, call)), Inferred: true}
			if call.Async && !f.Releases(lock.Class()) || !call.Async && p.Missing(call.Point, need) != nil {
				bare = append(bare, call)
			}
		}
		// A demand that most callers pass over is out of date, or is about something else.
		if 2*len(bare) > len(f.Calls()) {
			continue
		}
		for _, call := range bare {
			// A caller that holds some other lock may be shutting out the same writers by that.
			if told[call.Pos()] || !call.Async && call.HoldsAny() || waived(pass, call.Point) || testHelper.MatchString(nameOf(call.Func)) {
				continue
			}
			causes.add(pass, analysis.Diagnostic{
				Pos:     call.Pos(),
				Message: fmt.Sprintf("%s is called without %s, which it asks its callers to hold; lock it first", f.Decl.Name.Name, p.AtCall(lock, f, call)),
				Related: []analysis.RelatedInformation{note(f.Decl.Name.Pos(), "its name or its comment says so")},
			}, f.Decl.Name.Name+" is called without it", f)
		}
	}
	causes.report(pass)
}

// hasLockFlag reports whether a parameter tells f whether to lock.
func hasLockFlag(f *flow.Func) bool {
	return slices.ContainsFunc(slices.Collect(f.Sig.Params().Variables()), func(v *types.Var) bool {
		return isBool(v.Type()) && strings.Contains(strings.ToLower(v.Name()), "lock")
	})
}

// reliances returns, for each function, the locks under which something is written that it or a callee uses.
func reliances(pass *analysis.Pass, p *flow.Package) map[*flow.Func][]*types.Var {
	relies := map[*flow.Func][]*types.Var{}
	for _, d := range pass.ResultOf[sharedData].([]*datum) {
		lock := d.usualLock(p, d.locks(p, write))
		if lock == nil || !d.beside(lock) || d.fixed(p) {
			continue
		}
		for _, a := range d.uses {
			users := []*flow.Func{a.at.Func}
			for _, call := range a.at.Func.Calls() {
				users = append(users, call.Func)
			}
			for _, f := range users {
				if !slices.Contains(relies[f], lock) && !a.at.Func.Takes(lock) {
					relies[f] = append(relies[f], lock)
				}
			}
		}
	}
	return relies
}

// demanded returns the lock that f asks for: of those of its receiver and the package
// that it relies on, the one that words name, or else the one that most of its callers hold.
func demanded(p *flow.Package, f *flow.Func, words []string, relied []*types.Var) (lock flow.Place, ok bool) {
	score := map[*types.Var]int{}
	for _, call := range f.Calls() {
		for _, class := range p.Around(call.Point) {
			score[class]++
			if slices.Contains(words, class.Name()) {
				score[class] += len(f.Calls())
			}
			if class.Kind() != types.PackageVar && !declares(f.Sig.Recv(), class) || !slices.Contains(relied, class) || f.Takes(class) ||
				ok && score[class] <= score[lock.Class()] {
				continue
			}
			lock, ok = flow.Variable(class), true
			if class.IsField() {
				lock = flow.Variable(f.Sig.Recv()).Select(class)
			}
		}
	}
	return lock, ok
}

// declares reports whether owner, which may be nil, is or points to a struct with that field.
func declares(owner, field *types.Var) bool { return owner != nil && hasField(owner.Type(), field) }

func hasField(t types.Type, field *types.Var) bool {
	s, ok := flow.Deref(t).Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return f.Origin() == field })
}
