// Package flow works out which locks each part of a Go package holds.
//
// Every function is followed along its control-flow graph. For each lock, the
// state at a point is the set of ways in which the paths to that point have
// left it (state.go). A function's net effect is applied at its calls
// (walk.go). What a function holds on entry is not computed beforehand: a
// question that it can't answer is passed on to its callers (missing.go).
//
// Conditions are not evaluated, so some of the paths can't happen. Wherever that
// or anything else leaves doubt, the answer is the one that reports nothing.
package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/cfg"
)

// Analyzer's result is a *Package.
var Analyzer = &analysis.Analyzer{
	Name:       "lockflow",
	Doc:        "work out which locks are held where",
	Requires:   []*analysis.Analyzer{inspect.Analyzer, ctrlflow.Analyzer},
	ResultType: reflect.TypeFor[*Package](),
	Run:        run,
}

// A Package is the analysis of one package. It doesn't change once it is built.
type Package struct {
	Root  inspector.Cursor
	Funcs []*Func // in source order

	pass     *analysis.Pass
	info     *types.Info
	bySyntax map[ast.Node]*Func
	byObject map[types.Object]*Func
	bindings map[*types.Var][]binding
	links    map[*types.Var]Link
	points   map[ast.Node]Point
	fields   *fieldNames
}

// A Func is a function declaration or literal that has a body.
type Func struct {
	Cursor inspector.Cursor
	Decl   *ast.FuncDecl // the function itself, or the one around it; nil in a variable's initializer
	Sig    *types.Signature

	graph   *cfg.CFG
	walked  bool
	exits   []exit
	locks   []*lock // in order of first use
	changed []*lock // those that a call of it may not leave as they were
	sites   []site
	opaque  bool // it may also be called from places that aren't among sites
}

// A Point is a call, a selector or a use of a channel, with the state that control reaches it in.
type Point struct {
	Func  *Func
	node  ast.Node
	block *cfg.Block
	state state
}

// At returns the Point of n, unless it is never evaluated in a function.
func (p *Package) At(n ast.Node) (Point, bool) {
	at, ok := p.points[n]
	return at, ok
}

func run(pass *analysis.Pass) (any, error) {
	p := &Package{
		Root:     pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root(),
		pass:     pass,
		info:     pass.TypesInfo,
		bySyntax: map[ast.Node]*Func{},
		byObject: map[types.Object]*Func{},
		bindings: map[*types.Var][]binding{},
		points:   map[ast.Node]Point{},
		fields:   &fieldNames{fset: pass.Fset, of: map[*types.Var]fieldName{}, read: map[*types.Package]bool{}},
	}
	p.findBindings()
	p.findFuncs(pass.ResultOf[ctrlflow.Analyzer].(*ctrlflow.CFGs))
	for _, f := range p.Funcs {
		p.walk(f)
	}
	p.findSites()
	p.findLinks()
	return p, nil
}

func (p *Package) findFuncs(graphs *ctrlflow.CFGs) {
	for c := range p.Root.Preorder((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		f := &Func{Cursor: c}
		for decl := range c.Enclosing((*ast.FuncDecl)(nil)) {
			f.Decl = decl.Node().(*ast.FuncDecl)
		}
		switch n := c.Node().(type) {
		case *ast.FuncDecl:
			obj := p.info.Defs[n.Name].(*types.Func)
			if f.Sig, f.graph = obj.Signature(), graphs.FuncDecl(n); f.graph == nil {
				continue // It has no body, or the compiler replaces it.
			}
			p.byObject[obj] = f
		case *ast.FuncLit:
			f.Sig, f.graph = p.info.TypeOf(n).(*types.Signature), graphs.FuncLit(n)
		}
		p.bySyntax[c.Node()] = f
		p.Funcs = append(p.Funcs, f)
	}
}

// literal reports whether f is a function literal.
func (f *Func) literal() bool { return f.Cursor.Node() != ast.Node(f.Decl) }

// Declares reports whether v is a parameter or a local variable of f.
func (f *Func) Declares(v *types.Var) bool { return v != nil && within(f.Cursor.Node(), v) }

func within(outer ast.Node, inner interface{ Pos() token.Pos }) bool {
	return outer.Pos() <= inner.Pos() && inner.Pos() < outer.End()
}
