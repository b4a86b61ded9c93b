package vet

import (
	"fmt"
	"go/ast"
	"regexp"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// Unlock reports an unlock of the wrong kind, a second unlock, and a deferred Lock.
var Unlock = &analysis.Analyzer{
	Name: "badunlock",
	Doc: `report an unlock of the wrong kind, a second unlock, and defer mu.Lock()

Unlock after RLock, RUnlock after Lock and an unlock of a free lock all stop the
program. A deferred Lock is left alone if the function also unlocks. It also
reports an unlock that lacks its defer, and so comes straight after the lock.`,
	Requires: []*analysis.Analyzer{ignores, flow.Analyzer},
	Run:      runUnlock,
}

// barrier matches a comment which says that an empty section is there to wait for the lock's holders.
var barrier = regexp.MustCompile(`(?i)wait|barrier|\bblocks? (on|while|here|if)|\bblocking|until|finish|empty critical|SA2001|nolint`)

func runUnlock(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	for _, m := range p.Misuses() {
		d := analysis.Diagnostic{Pos: m.Node.Pos()}
		other := "it is unlocked here"
		switch m.Mistake {
		case flow.WrongKind:
			held, wrong, right := "reading", "Unlock", "RUnlock"
			if m.Read {
				held, wrong, right = "writing", right, wrong
			}
			d.Message = fmt.Sprintf("%s is held for %s, but released with %s; use %s", m.Lock, held, wrong, right)
			d.SuggestedFixes, other = rename(m.Node, right), "it is locked here"
		case flow.Twice:
			d.Message = m.Lock + " is unlocked a second time; remove one of the unlocks"
		case flow.TwiceByDefer:
			d.Message = m.Lock + " is already unlocked at this return, and a deferred call unlocks it again; remove one of the unlocks"
		case flow.NotHeld:
			d.Message = m.Lock + " is unlocked, but neither this function nor a caller locks it; lock it first"
		case flow.WaitUnheld:
			d.Message = m.Lock + " is already unlocked at this Wait, which unlocks it again; keep it locked"
		case flow.Untested:
			d.Message = m.Lock + " is tried and the result is dropped, so what follows is wrong for one outcome; test the result, or lock it"
		case flow.AtOnce:
			if at, _ := p.At(m.Node); slices.ContainsFunc(commentsOn(pass, at, 2), barrier.MatchString) {
				continue
			}
			d.Message = m.Lock + " is unlocked as soon as it is locked, so it guards nothing that follows; defer the unlock"
		case flow.DeferredHelper:
			d.Message = m.Lock + " is locked by a deferred call, and never unlocked; add () to defer the function that this returns"
		case flow.DeferredLock:
			d.Message = m.Lock + " is locked by a deferred call, and never unlocked; lock it now, and defer the unlock"
			if m.Other.IsValid() {
				right := "Unlock"
				if m.Read {
					right = "RUnlock"
				}
				d.Message = fmt.Sprintf("%s is locked again by a deferred call, and never unlocked; defer %s", m.Lock, right)
				d.SuggestedFixes, other = rename(m.Node, right), "it is locked here"
			}
		}
		if m.Other.IsValid() {
			d.Related = []analysis.RelatedInformation{note(m.Other, "%s", other)}
		}
		emit(pass, d)
	}
	return nil, nil
}

// rename returns the fix that gives another name to the lock's method that n calls, or is the value of.
func rename(n ast.Node, method string) []analysis.SuggestedFix {
	if call, ok := n.(*ast.CallExpr); ok {
		n = ast.Unparen(call.Fun)
	}
	sel, ok := n.(*ast.SelectorExpr)
	if !ok || sel.Sel.Name == "Enter" {
		return nil
	}
	return []analysis.SuggestedFix{{
		Message:   "Call " + method,
		TextEdits: []analysis.TextEdit{{Pos: sel.Sel.Pos(), End: sel.Sel.End(), NewText: []byte(method)}},
	}}
}
