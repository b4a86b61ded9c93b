package flow

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/cfg"
	"golang.org/x/tools/go/types/typeutil"
)

// A site is a place from which a function is called.
type site struct {
	Point          // the call, of the function itself or of one that it is passed to
	fun   ast.Expr // the expression for the function
	async bool     // it runs on a goroutine of its own
	start Point    // if so, the call as its starter reaches it
}

func (s site) call() *ast.CallExpr { return s.node.(*ast.CallExpr) }

// FuncOf returns the function of this package that e stands for, or nil.
func (p *Package) FuncOf(e ast.Expr) *Func {
	switch e := ast.Unparen(e).(type) {
	case *ast.FuncLit:
		return p.bySyntax[e]
	case *ast.IndexExpr:
		return p.FuncOf(e.X)
	case *ast.IndexListExpr:
		return p.FuncOf(e.X)
	case *ast.SelectorExpr:
		if sel := p.info.Selections[e]; sel != nil && sel.Kind() == types.MethodVal {
			return p.FuncOf(e.Sel)
		}
	case *ast.Ident:
		switch obj := p.info.ObjectOf(e).(type) {
		case *types.Func:
			return p.byObject[obj.Origin()]
		case *types.Var:
			if b, ok := p.only(obj); ok && !b.ranged {
				return p.bySyntax[b.value]
			}
		}
	}
	return nil
}

func (p *Package) findSites() {
	dynamic := map[string]bool{} // the names of methods that are called through an interface
	for c := range p.Root.Preorder((*ast.Ident)(nil), (*ast.FuncLit)(nil)) {
		e := c.Node().(ast.Expr)
		if id, ok := e.(*ast.Ident); ok {
			if fn, ok := p.info.Uses[id].(*types.Func); ok {
				if recv := fn.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
					dynamic[fn.Name()] = true
				}
			} else if p.info.Uses[id] == nil {
				continue
			}
		}
		if f := p.FuncOf(e); f != nil {
			p.addSite(f, c)
		}
	}
	for _, f := range p.Funcs {
		if f.Sig.Recv() != nil && dynamic[f.Decl.Name.Name] && !p.Public(f) {
			f.opaque = true
		}
	}
}

// IsIterator reports whether sig is that of a function that a loop can range over, under the loop's holds.
func IsIterator(sig *types.Signature) bool {
	if sig.Params().Len() != 1 || sig.Results().Len() != 0 {
		return false
	}
	_, yields := sig.Params().At(0).Type().Underlying().(*types.Signature)
	return yields
}

// registerName matches functions that keep a callback for later.
var registerName = regexp.MustCompile(`^(On[A-Z]|Handle|Register|Subscribe|Watch|AddFunc|(Set|Add)\w*(Handler|Callback|Listener|Func))`)

// addSite records the mention of f at c.
func (p *Package) addSite(f *Func, c inspector.Cursor) {
	for slices.Contains([]edge.Kind{edge.SelectorExpr_Sel, edge.ParenExpr_X, edge.IndexExpr_X, edge.IndexListExpr_X}, c.ParentEdgeKind()) {
		c = c.Parent()
	}
	fun := c.Node().(ast.Expr)
	if conversion, ok := c.Parent().Node().(*ast.CallExpr); ok && p.info.Types[conversion.Fun].IsType() {
		c = c.Parent() // It is something like http.HandlerFunc(f).
	}
	for target, value := range Assignments(c.Parent().Node()) {
		if value == fun && p.FuncOf(target) == f {
			return // The variable's uses are the sites.
		}
	}
	call, ok := c.Parent().Node().(*ast.CallExpr)
	at, reached := p.At(call)
	if !ok || !reached || p.FuncOf(fun) != f {
		f.opaque = true
		f.handedOut = f.handedOut || c.ParentEdgeKind() == edge.ReturnStmt_Results && !IsIterator(f.Sig) && f.Decl != nil && f.Decl.Name.IsExported()
		return
	}
	s := site{Point: at, fun: fun}
	switch c.Parent().ParentEdgeKind() {
	case edge.GoStmt_Call:
		s.async, s.state = true, nil
	case edge.DeferStmt_Call:
		s.state = at.Deferred().state
	}
	if fun != call.Fun {
		op, isOp := p.OpOf(call)
		switch {
		case isOp && slices.Contains(op.Bodies, fun):
			for _, t := range op.Targets {
				held := &lock{place: t.Place, read: t.Read, reentrant: t.Reentrant, text: t.Text}
				s.state = s.state.change(held, func(w *way) { w.net = 1 })
			}
		case p.StartsGoroutine(call):
			s.async, s.state = true, nil
		case !p.callsAtOnce(call):
			f.opaque = true
			callee := typeutil.Callee(p.info, call)
			f.handedOut = f.handedOut || callee != nil && callee.Pkg() != p.pass.Pkg && len(at.state) == 0 && registerName.MatchString(callee.Name())
			// Another package seldom takes this one's locks, so a literal that it is given has at most those that are held here.
			// A function named like WithLock is there to add one.
			if _, static := callee.(*types.Func); !static || callee.Pkg() == p.pass.Pkg || !f.Literal() || f.handedOut || lockName.MatchString(callee.Name()) {
				return
			}
		}
	}
	if s.async {
		s.start = at
	}
	f.sites = append(f.sites, s)
}

// joinAfter returns the first wait that follows start, the start of a goroutine, in the same function.
func (p *Package) joinAfter(start Point) *Point {
	for _, s := range start.Func.stages() {
		if s.end <= start.node.End() || !p.awaits(s) {
			continue
		}
		n := s.cursor.Node()
		if loop, ok := n.(*ast.RangeStmt); ok {
			n = loop.X
		}
		// A lock that is taken only after the start doesn't cover the goroutine's whole run.
		if at, ok := p.At(n); ok && at.Func == start.Func && start.Reaches(at) && slices.Equal(start.holding(), at.holding()) {
			return &at
		}
	}
	return nil
}

// Deferred returns the Point at which a call that is deferred at this one has just run.
func (at Point) Deferred() Point {
	f, when := at.Func, state{}
	later := successors(at.block)
	exits := slices.DeleteFunc(slices.Clone(f.exits), func(e exit) bool { return e.block != at.block && !later[e.block] })
	for _, l := range f.locks {
		earlier := slices.MaxFunc(append([]way{{}}, at.state.ways(l)...), func(a, b way) int { return a.deferred - b.deferred }).deferred
		for _, e := range exits {
			for _, w := range e.state.ways(l) {
				w.net, w.deferred = w.left()+earlier, earlier
				when[l] = append(when[l], w)
			}
		}
		if len(exits) == 0 {
			when[l] = at.state.ways(l)
		}
	}
	at.state = when
	return at
}

// IsDeferred reports whether at is the call of a defer statement.
func (at Point) IsDeferred() bool {
	c, ok := at.Func.Cursor.FindNode(at.node)
	return ok && c.ParentEdgeKind() == edge.DeferStmt_Call
}

// StartsGoroutine reports whether call runs its function argument on another goroutine.
func (p *Package) StartsGoroutine(call *ast.CallExpr) bool {
	fn, ok := typeutil.Callee(p.info, call).(*types.Func)
	if !ok || fn.Pkg() == nil {
		return false
	}
	switch path := fn.Pkg().Path(); fn.Name() {
	case "AfterFunc":
		return path == "time" || path == "context"
	case "HandleFunc":
		return path == "net/http"
	case "Go", "TryGo":
		return strings.HasPrefix(p.SyncCall(call), "WaitGroup.")
	}
	return false
}

// callsAtOnce reports whether call is done with its function argument when it
// returns, and takes no lock of the caller's meanwhile.
func (p *Package) callsAtOnce(call *ast.CallExpr) bool {
	fn, ok := typeutil.Callee(p.info, call).(*types.Func)
	return ok && fn.Pkg() != nil && (fn.FullName() == "(*sync.Map).Range" ||
		slices.Contains([]string{"sort", "slices", "maps", "strings", "bytes"}, fn.Pkg().Path()))
}

// Public reports whether other packages are meant to call f.
func (p *Package) Public(f *Func) bool {
	if f.Literal() || !f.Decl.Name.IsExported() || p.pass.Pkg.Name() == "main" {
		return false
	}
	if recv := f.Sig.Recv(); recv != nil {
		named, ok := types.Unalias(Deref(recv.Type())).(*types.Named)
		return ok && named.Obj().Exported()
	}
	return true
}

// Repeats reports whether at is in a loop, or in a function that may be called only from loops.
func (p *Package) Repeats(at Point) bool { return repeats(at, map[*Func]bool{}) }

func repeats(at Point, seen map[*Func]bool) bool {
	f := at.Func
	if seen[f] || inCycle(at.block) {
		return true
	}
	seen[f] = true
	for _, s := range f.sites {
		if s.async || !repeats(s.Point, seen) {
			return false
		}
	}
	return f.opaque || len(f.sites) > 0
}

// Reaches reports whether control can go from at to later, a Point in the same function.
func (at Point) Reaches(later Point) bool {
	return at.block == later.block && at.node.End() <= later.node.End() || successors(at.block)[later.block]
}

// avoiding returns the blocks whose ends control can reach from at without passing any of stops.
func (at Point) avoiding(stops []Point) map[*cfg.Block]bool {
	if slices.ContainsFunc(stops, func(stop Point) bool { return stop.block == at.block && stop.Pos() > at.Pos() }) {
		return nil
	}
	reached := successors(at.block, stops...)
	reached[at.block] = true
	return reached
}

// Dominates reports whether every path to later, a Point in the same function, passes at.
func (at Point) Dominates(later Point) bool {
	if at.block == later.block {
		return at.Pos() <= later.Pos()
	}
	entry := Point{at.Func.Cursor.Node(), moment{block: at.Func.graph.Blocks[0]}}
	return !entry.avoiding([]Point{at})[later.block]
}

// ReturnsAvoiding returns the returns, written or not, that control can reach from at without passing any of stops.
func (at Point) ReturnsAvoiding(stops []Point) []*ast.ReturnStmt {
	var returns []*ast.ReturnStmt
	reached := at.avoiding(stops)
	for _, e := range at.Func.exits {
		if reached[e.block] {
			returns = append(returns, e.stmt)
		}
	}
	return returns
}

// Loops reports whether control can come back to at.
func (at Point) Loops() bool { return inCycle(at.block) }

func inCycle(b *cfg.Block) bool { return successors(b)[b] }

// successors returns the blocks that can run after b, on ways that enter no block of stops.
func successors(b *cfg.Block, stops ...Point) map[*cfg.Block]bool {
	seen := map[*cfg.Block]bool{}
	for queue := slices.Clone(b.Succs); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] && !slices.ContainsFunc(stops, func(stop Point) bool { return stop.block == next }) {
			seen[next] = true
			queue = append(queue, next.Succs...)
		}
	}
	return seen
}

// Declared returns the Func of fn, or nil if it has no body in this package.
func (p *Package) Declared(fn *types.Func) *Func { return p.byObject[fn] }

// Concurrent reports whether f, or the function around it, is public or is started as a goroutine.
func (p *Package) Concurrent(f *Func) bool {
	outer := p.bySyntax[f.Decl]
	return f.Spawned() || outer != nil && (outer.Spawned() || p.Public(outer) || p.pass.Pkg.Name() == "main" && f.Decl.Name.IsExported())
}
