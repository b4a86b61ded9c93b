// Package flow works out which locks each part of a Go package holds.
//
// Every function is followed along its control-flow graph. For each lock, the
// state at a point is the set of ways in which the paths to that point have
// left it (state.go). A function's net effect is applied at its calls
// (walk.go). What a function holds on entry is not computed beforehand: a
// question that it can't answer is passed on to its callers (missing.go).
//
// Which object an expression names is decided in one place, PlaceOf (place.go,
// alias.go), and whether two names are one object in another (ref.go).
//
// Conditions are not evaluated, so some of the paths can't happen. Wherever that
// or anything else leaves doubt, the answer is the one that reports nothing.
package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strings"
	"sync"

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
	FactTypes:  []analysis.Fact{new(helperFact), new(releaserFact)},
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
	points   map[ast.Node]*moment
	fields   *fieldNames
	unseen   map[string]*types.Var // see unseenVariable

	condLocks map[*types.Var][]step  // for a Cond in a field, the way from its object to its lock
	makesCond map[*ast.FuncDecl]bool // the functions that make a Cond, whose waiters may test their local variables

	// These are worked out on first use.
	leftLocked       func() map[*types.Var]bool
	interfaceMethods func() map[string][]*types.Func
}

// A Func is a function declaration or literal that has a body.
type Func struct {
	Cursor inspector.Cursor
	Decl   *ast.FuncDecl // the function itself, or the one around it; nil in a variable's initializer
	Sig    *types.Signature
	InTest bool // it is in a test file

	graph     *cfg.CFG
	walked    bool
	exits     []exit
	turns     []exit  // the ends of its loops' turns, if it has locks
	locks     []*lock // in order of first use
	changed   []*lock // those that a call of it may not leave as they were
	result    *lockedResult
	releaser  *lock // see findReleaser
	sites     []site
	opaque    bool // it may also be called from places that aren't among sites
	handedOut bool // it is returned, or registered with another package, to be called later

	inherited []*types.Var // the locks that some of its callers hold

	returns   *Place // what it returns, if it is a getter
	builds    *bool  // it returns a new object
	registers []int  // the parameters that it stores under a lock, numbered as in a Ref

	// These are worked out on first use, which may be by several analyzers at once.
	stages    func() []stage
	iterators func() []*ast.BlockStmt
	trusted   func() bool
}

// A Point is a call, a selector or a use of a channel, with the state that control reaches it in.
type Point struct {
	node ast.Node
	moment
}

// A moment is shared by the Points between two changes of state.
type moment struct {
	Func  *Func
	block *cfg.Block
	state state
}

// At returns the Point of n, unless it is never evaluated in a function.
func (p *Package) At(n ast.Node) (Point, bool) {
	m, ok := p.points[n]
	if !ok {
		return Point{}, false
	}
	return Point{n, *m}, true
}

// Pos is where at begins in the source.
func (at Point) Pos() token.Pos { return at.node.Pos() }

func run(pass *analysis.Pass) (any, error) {
	p := &Package{
		Root:      pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root(),
		pass:      pass,
		info:      pass.TypesInfo,
		bySyntax:  map[ast.Node]*Func{},
		byObject:  map[types.Object]*Func{},
		bindings:  map[*types.Var][]binding{},
		makesCond: map[*ast.FuncDecl]bool{},
		unseen:    map[string]*types.Var{},
		points:    map[ast.Node]*moment{},
		fields:    &fieldNames{fset: pass.Fset, of: map[*types.Var]fieldName{}, read: map[*types.Package]bool{}},
	}
	p.leftLocked = sync.OnceValue(p.findLeftLocked)
	p.interfaceMethods = sync.OnceValue(p.findInterfaceMethods)
	p.findBindings()
	p.findFuncs(pass.ResultOf[ctrlflow.Analyzer].(*ctrlflow.CFGs))
	for _, f := range p.Funcs {
		p.returned(f)
	}
	p.findCondLocks()
	for _, f := range p.Funcs {
		p.walk(f)
	}
	for _, f := range p.Funcs {
		p.builds(f)
		p.findRegisters(f)
	}
	p.findSites()
	p.findLinks()
	p.findInherited()
	p.exportFacts()
	return p, nil
}

func (p *Package) findFuncs(graphs *ctrlflow.CFGs) {
	for c := range p.Root.Preorder((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		f := &Func{Cursor: c, InTest: p.InTest(c.Node().Pos())}
		f.stages = sync.OnceValue(func() []stage { return p.findStages(f) })
		f.iterators = sync.OnceValue(func() []*ast.BlockStmt { return p.findIterators(f) })
		f.trusted = sync.OnceValue(func() bool { return p.trusts(f) })
		for decl := range c.Enclosing((*ast.FuncDecl)(nil)) {
			f.Decl = decl.Node().(*ast.FuncDecl)
		}
		switch n := c.Node().(type) {
		case *ast.FuncDecl:
			obj := p.info.Defs[n.Name].(*types.Func)
			f.Sig, f.graph = obj.Signature(), graphs.FuncDecl(n)
			if f.graph == nil {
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

// InTest reports whether pos is in a test file of this package.
func (p *Package) InTest(pos token.Pos) bool {
	return pos.IsValid() && strings.HasSuffix(p.pass.Fset.File(pos).Name(), "_test.go")
}

// Owns reports whether this package declares obj.
func (p *Package) Owns(obj types.Object) bool { return obj.Pkg() == p.pass.Pkg }

// generated reports whether f is in a generated file.
func (f *Func) generated() bool {
	for file := range f.Cursor.Enclosing((*ast.File)(nil)) {
		return ast.IsGenerated(file.Node().(*ast.File))
	}
	return false
}

// Literal reports whether f is a function literal.
func (f *Func) Literal() bool { return f.Cursor.Node() != ast.Node(f.Decl) }

// SoleResult returns what f returns, if that is one value from one statement, or else nil.
func (f *Func) SoleResult() ast.Expr {
	if len(f.exits) != 1 || len(f.exits[0].stmt.Results) != 1 {
		return nil
	}
	return ast.Unparen(f.exits[0].stmt.Results[0])
}

// Declares reports whether v is a parameter or a local variable of f.
func (f *Func) Declares(v *types.Var) bool { return v != nil && within(f.Cursor.Node(), v) }

func within(outer ast.Node, inner interface{ Pos() token.Pos }) bool {
	return Spans(outer, inner.Pos())
}

// Spans reports whether pos is in n.
func Spans(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }
