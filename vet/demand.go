package vet

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// checkDemands reports calls, without the lock, of functions whose name or comment
// asks for it. Those at the positions in told have been reported by way of a field.
func checkDemands(pass *analysis.Pass, p *flow.Package, told map[token.Pos]bool) {
	for _, f := range p.Funcs {
		words, demands := f.Demands()
		if !demands || f.InTest {
			continue
		}
		lock, ok := demanded(p, f, words)
		if !ok {
			continue
		}
		var bare []flow.Call
		for _, call := range f.Calls() {
			need := flow.Need{Lock: p.AtCall(lock, f, call), For: new(p.AtCall(lock.Owner(), f, call)), Inferred: true}
			if call.Async && !f.Releases(lock.Class()) || !call.Async && p.Missing(call.Point, need) != nil {
				bare = append(bare, call)
			}
		}
		// A demand that most callers pass over is out of date, or is about something else.
		if 2*len(bare) > len(f.Calls()) {
			continue
		}
		for _, call := range bare {
			if told[call.Pos()] {
				continue
			}
			emit(pass, analysis.Diagnostic{
				Pos:     call.Pos(),
				Message: fmt.Sprintf("%s is called without %s, which it asks its callers to hold; lock it first", f.Decl.Name.Name, p.AtCall(lock, f, call)),
				Related: []analysis.RelatedInformation{note(f.Decl.Name.Pos(), "its name or its comment says so")},
			})
		}
	}
}

// demanded returns the lock that f asks for: of its receiver's locks and the
// package's, the one that words name, or else the one that most of its callers hold.
func demanded(p *flow.Package, f *flow.Func, words []string) (lock flow.Place, ok bool) {
	score := map[*types.Var]int{}
	for _, call := range f.Calls() {
		for _, class := range p.Around(call.Point) {
			score[class]++
			if slices.Contains(words, class.Name()) {
				score[class] += len(f.Calls())
			}
			if class.Kind() != types.PackageVar && !declares(f.Sig.Recv(), class) || f.Takes(class) || ok && score[class] <= score[lock.Class()] {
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
