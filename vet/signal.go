package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// LostSignal reports a signal that follows a change made without the lock. It is one of the [Guesses].
var LostSignal = &analysis.Analyzer{
	Name: "lostsignal",
	Doc: `report a Signal or Broadcast that follows a change made without the lock

A waiter that has just checked its condition, and has not yet begun to wait,
misses such a signal and sleeps on. This is a guess, and runs only when it is
asked for.`,
	Requires: []*analysis.Analyzer{flow.Analyzer},
	Run:      runLostSignal,
}

// A condCall is a call of a method of a Cond.
type condCall struct {
	*ast.CallExpr
	cond flow.Place
}

func runLostSignal(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	var signals []condCall
	checked := map[flow.Class]map[*types.Var]ast.Node{} // for each Cond, what its waiters' loops look at
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		fn, ok := typeutil.Callee(pass.TypesInfo, call).(*types.Func)
		sel, isMethod := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		if !ok || !isMethod || pass.TypesInfo.Selections[sel] == nil ||
			strings.Replace(fn.FullName(), flow.Library+"/", "", 1) != "(*sync.Cond)."+fn.Name() && fn.FullName() != "(*"+flow.Library+".Cond)."+fn.Name() {
			continue
		}
		switch class := p.Ref(p.Receiver(sel)).Class; fn.Name() {
		case "Signal", "Broadcast":
			signals = append(signals, condCall{call, p.Receiver(sel)})
		case "Wait", "WaitContext":
			if checked[class] == nil && class.Known() {
				checked[class] = map[*types.Var]ast.Node{}
			}
			for loop := range c.Enclosing((*ast.ForStmt)(nil)) {
				for _, cond := range loopConditions(loop.Node().(*ast.ForStmt)) {
					for n := range ast.Preorder(cond) {
						if e, ok := n.(*ast.SelectorExpr); ok && class.Known() {
							if v, ok := pass.TypesInfo.Uses[e.Sel].(*types.Var); ok {
								checked[class][v.Origin()] = e
							}
						}
					}
				}
				break
			}
		}
	}
	for _, signal := range signals {
		at, reached := p.At(signal.CallExpr)
		if !reached || p.MayHaveLocked(at) {
			continue
		}
		looks := checked[p.Ref(signal.cond).Class]
		for c := range at.Func.Cursor.Preorder((*ast.SelectorExpr)(nil)) {
			e := c.Node().(*ast.SelectorExpr)
			v, _ := pass.TypesInfo.Uses[e.Sel].(*types.Var)
			changeAt, reached := p.At(e)
			if v == nil || looks[v.Origin()] == nil || !reached || changeAt.Func != at.Func || !changeAt.Reaches(at) {
				continue
			}
			method, _ := c.Parent().Node().(*ast.SelectorExpr)
			stores := method != nil && slices.Contains([]string{"Store", "Add", "Swap", "CompareAndSwap"}, method.Sel.Name)
			if !stores && useOf(pass.TypesInfo, c) != write || p.Missing(changeAt, flow.Need{}) == nil {
				continue
			}
			emit(pass, analysis.Diagnostic{
				Pos: signal.Pos(),
				Message: fmt.Sprintf("%s is changed without the lock before this signal, so a waiter that has just checked it can sleep on; change it under the lock",
					types.ExprString(e)),
				Related: []analysis.RelatedInformation{note(e.Pos(), "it is changed here"), note(looks[v.Origin()].Pos(), "a waiter checks it here")},
			})
			break
		}
	}
	return nil, nil
}

// loopConditions returns loop's condition, or if it has none those of the if statements in it.
func loopConditions(loop *ast.ForStmt) []ast.Expr {
	if loop.Cond != nil {
		return []ast.Expr{loop.Cond}
	}
	var conditions []ast.Expr
	for _, stmt := range loop.Body.List {
		if stmt, ok := stmt.(*ast.IfStmt); ok {
			conditions = append(conditions, stmt.Cond)
		}
	}
	return conditions
}
