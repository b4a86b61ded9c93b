package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// ClusterContext reports a goroutine that locks a cluster key with the context that already holds it.
var ClusterContext = &analysis.Analyzer{
	Name: "clustercontext",
	Doc: `report a goroutine that locks a cluster key with the context that already holds it

A cluster hold belongs to its context, not to a goroutine. Every goroutine that
locks the key with that context gets in at once, so the call excludes nobody.`,
	Requires: []*analysis.Analyzer{flow.Analyzer},
	Run:      runClusterContext,
}

const clusterPath = flow.Library + "/cluster"

// A section is a hold on cluster keys, as seen from some function that runs inside it.
type section struct {
	pass     *analysis.Pass
	flow     *flow.Package
	begins   token.Pos
	keys     []clusterKey
	owners   map[types.Object]bool   // the contexts that own the hold, and the Hold itself
	names    map[types.Object]string // parameters and receivers, by what the section's own code passes for them
	spawned  token.Pos               // the start of the goroutine, if this code is on a new one
	depth    int
	reported map[token.Pos]bool
}

type clusterKey struct {
	name string // the Locks and the key
	text string
	read bool
}

func runClusterContext(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	reported := map[token.Pos]bool{}
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		s := section{pass: pass, flow: p, begins: call.Pos(), reported: reported}
		if s.keys = s.locks(call); s.keys == nil {
			continue
		}
		s.owners = map[types.Object]bool{}
		if f := p.FuncOf(call.Args[len(call.Args)-1]); f != nil {
			for v := range f.Sig.Params().Variables() {
				s.owners[v] = true
			}
			s.search(f.Cursor)
		} else if at, ok := p.At(call); ok { // Acquire
			for target := range flow.Assignments(c.Parent().Node()) {
				if id, ok := target.(*ast.Ident); ok {
					s.owners[pass.TypesInfo.ObjectOf(id)] = true
				}
				break
			}
			s.search(at.Func.Cursor)
		}
	}
	return nil, nil
}

// locks returns the keys that call locks, if it is a call of a cluster's Locks.
func (s *section) locks(call *ast.CallExpr) []clusterKey {
	fn, ok := typeutil.Callee(s.pass.TypesInfo, call).(*types.Func)
	sel, isMethod := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if !ok || !isMethod || fn.Pkg() == nil || fn.Pkg().Path() != clusterPath ||
		!strings.HasSuffix(fn.FullName(), ".Locks)."+fn.Name()) || len(call.Args) != fn.Signature().Params().Len() {
		return nil
	}
	var keys []clusterKey
	add := func(read bool, list ...ast.Expr) {
		for _, e := range list {
			keys = append(keys, clusterKey{s.name(sel.X) + " " + s.name(e), types.ExprString(e), read})
		}
	}
	switch fn.Name() {
	case "Do", "TryDo", "RDo", "Acquire":
		add(fn.Name() == "RDo", call.Args[1])
	case "DoAll":
		add(false, flow.Elements(call.Args[1])...)
	case "DoSet":
		add(false, flow.Elements(call.Args[1])...)
		add(true, flow.Elements(call.Args[2])...)
	}
	return keys
}

// name returns a text that is the same for two expressions only if they have one value.
func (s *section) name(e ast.Expr) string {
	if value := s.pass.TypesInfo.Types[e].Value; value != nil {
		return value.ExactString()
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := s.pass.TypesInfo.Uses[e].(*types.Var); ok && s.flow.Stable(v) {
			if name, ok := s.names[v]; ok {
				return name
			}
			return fmt.Sprint("variable", v.Pos())
		}
	case *ast.SelectorExpr:
		if s.pass.TypesInfo.Selections[e] == nil {
			return s.name(e.Sel)
		}
		return s.name(e.X) + "." + e.Sel.Name
	case *ast.BinaryExpr:
		return "(" + s.name(e.X) + e.Op.String() + s.name(e.Y) + ")"
	}
	return fmt.Sprint("unknown", e.Pos())
}

// owns reports whether e is the hold, its context, or a context that is made from that.
func (s *section) owns(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return s.owners[s.pass.TypesInfo.Uses[e]]
	case *ast.CallExpr:
		fn, ok := typeutil.Callee(s.pass.TypesInfo, e).(*types.Func)
		if !ok || fn.Pkg() == nil {
			return false
		}
		if sel, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok && fn.Pkg().Path() == clusterPath && fn.Name() == "Context" {
			return s.owns(sel.X)
		}
		return strings.HasPrefix(fn.Name(), "With") && fn.Signature().Recv() == nil && len(e.Args) > 0 && s.owns(e.Args[0])
	}
	return false
}

// search goes through the function at body, and those that it hands the context to.
func (s section) search(body inspector.Cursor) {
	body.Inspect(nil, func(c inspector.Cursor) bool {
		switch n := c.Node().(type) {
		case *ast.FuncLit:
			return c == body // It is searched where it is called.
		case *ast.AssignStmt, *ast.ValueSpec:
			for target, value := range flow.Assignments(n) {
				if id, ok := target.(*ast.Ident); ok && value != nil && value.Pos() != s.begins {
					if v := s.pass.TypesInfo.ObjectOf(id); v != nil && v.Type().String() == "context.Context" {
						s.owners[v] = s.owns(value)
					}
				}
			}
		case *ast.CallExpr:
			inner := s
			if c.ParentEdgeKind() == edge.GoStmt_Call {
				inner.spawned = c.Parent().Node().Pos()
			}
			inner.call(n)
		}
		return true
	})
}

func (s section) call(call *ast.CallExpr) {
	if keys := s.locks(call); keys != nil && s.spawned.IsValid() && s.owns(call.Args[0]) && !s.reported[call.Pos()] {
		for _, key := range keys {
			if slices.ContainsFunc(s.keys, func(held clusterKey) bool { return held.name == key.name && !held.read && !key.read }) {
				s.reported[call.Pos()] = true
				emit(s.pass, analysis.Diagnostic{
					Pos: call.Pos(),
					Message: "a new goroutine locks " + key.text + " with the context that already holds it, so it gets in at once and excludes nobody; " +
						"use a local lock among the section's goroutines",
					Related: []analysis.RelatedInformation{note(s.begins, "the hold begins here"), note(s.spawned, "the goroutine starts here")},
				})
				break
			}
		}
	}
	fun, args := call.Fun, call.Args
	if s.flow.StartsGoroutine(call) {
		fun, args, s.spawned = args[len(args)-1], nil, call.Pos()
	}
	f := s.flow.FuncOf(fun)
	if f == nil || s.depth == 4 {
		return
	}
	owners, names := maps.Clone(s.owners), map[types.Object]string{}
	maps.Copy(names, s.names)
	if sel, ok := ast.Unparen(fun).(*ast.SelectorExpr); ok && f.Sig.Recv() != nil {
		names[f.Sig.Recv()] = s.name(sel.X)
	}
	for i, arg := range args[:min(len(args), f.Sig.Params().Len())] {
		owners[f.Sig.Params().At(i)], names[f.Sig.Params().At(i)] = s.owns(arg), s.name(arg)
	}
	if _, closure := f.Cursor.Node().(*ast.FuncLit); closure || slices.ContainsFunc(args, s.owns) {
		s.owners, s.names, s.depth = owners, names, s.depth+1
		s.search(f.Cursor)
	}
}
