package vet

import (
	"go/ast"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// Wait reports a wait on a monitor that is outside a loop, or on a monitor other than the one held.
var Wait = &analysis.Analyzer{
	Name: "monitorwait",
	Doc: `report a monitor's Wait outside a loop, or on a monitor other than the one held

Another goroutine can enter between a notification and the waiter's return, so
the waiter must check its condition again. Waiting on a monitor that the caller
doesn't hold panics.`,
	Requires: []*analysis.Analyzer{ignores, flow.Analyzer},
	Run:      runWait,
}

func runWait(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		op, ok := p.OpOf(call)
		at, reached := p.At(call)
		if !ok || !reached || op.Verb != flow.Wait && op.Verb != flow.Await {
			continue
		}
		t := op.Targets[0]
		if gap := p.Missing(at, flow.Need{Lock: t.Place}); gap != nil && gap.Instead != "" {
			report(pass, call.Pos(), "%s on %s, but the monitor held here is %s; wait on that, or lock %[2]s first", op.Name, t.Text, gap.Instead)
		} else if op.Verb == flow.Wait && !p.Repeats(at) && !forwards(at.Func) {
			report(pass, call.Pos(), "%s on %s outside a loop; another goroutine can get in first, so put it in a for loop that checks the condition", op.Name, t.Text)
		}
	}
	return nil, nil
}

// forwards reports whether f is a Wait of its own, which leaves the loop to its callers.
func forwards(f *flow.Func) bool {
	decl, ok := f.Cursor.Node().(*ast.FuncDecl)
	if !ok || !strings.Contains(strings.ToLower(decl.Name.Name), "wait") || len(decl.Body.List) != 1 {
		return false
	}
	_, checks := decl.Body.List[0].(*ast.IfStmt)
	return !checks
}
