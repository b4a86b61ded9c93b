package summary

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A conduit is something that goroutines wait on: a channel, a context, a WaitGroup,
// a semaphore, a Cond or a connection. All the variables and fields that pass one
// on to each other share a conduit, and so does one field of all objects.
type conduit struct {
	merged  *conduit // the one that stands for it now, if any
	answers []answer
	shape   *Shape // if it is inside another package's object

	// For a channel:
	sizes          []ast.Expr // of each make; nil for one with no room
	cargo          *types.Var // see builder.cargo
	inField        bool
	returned       bool         // a function returns it
	context        bool         // it is a context's Done
	measuredIn     []*flow.Func // where its len or cap is asked for, so that a send may know that there is room
	othersSend     bool         // code that the package doesn't show may send on it, or close it
	othersReceive  bool
	sent, streamed bool // something sends on it; something receives in a loop
}

// carriesWaits reports whether a value of type t is a channel, a WaitGroup or a Cond, or a collection of them.
func carriesWaits(t types.Type) bool {
	kind := flow.SyncType(t)
	return kind == "WaitGroup" || kind == "Cond" || hasChannels(t, maxCollections)
}

// maxCollections is how many collections, one inside another, a channel is followed through.
const maxCollections = 2

func hasChannels(t types.Type, depth int) bool {
	switch u := t.Underlying().(type) {
	case *types.Chan:
		return true
	case *types.Slice:
		return depth > 0 && hasChannels(u.Elem(), depth-1)
	case *types.Array:
		return depth > 0 && hasChannels(u.Elem(), depth-1)
	case *types.Map:
		return depth > 0 && (hasChannels(u.Elem(), depth-1) || flow.IsChannel(u.Key()))
	}
	return false
}

// conduitOf returns the conduit that v has. If v is nil, nothing is known about it.
func (b *builder) conduitOf(v *types.Var) *conduit {
	if v == nil {
		return &conduit{othersSend: true, othersReceive: true}
	}
	c := b.conduits[v]
	if c == nil {
		c = &conduit{inField: v.IsField() || v.Kind() == types.PackageVar, returned: v.Kind() == types.ResultVar}
		b.conduits[v] = c
		if v.Pkg() != b.pass.Pkg {
			c.exposeBothEnds()
		} else if v.Exported() && c.inField && b.pass.Pkg.Name() != "main" {
			c.expose(v.Type())
		}
	}
	for c.merged != nil {
		c = c.merged
	}
	return c
}

// expose records that unseen code gets c as a value of type t.
func (c *conduit) expose(t types.Type) {
	dir := types.SendRecv
	if ch, ok := t.Underlying().(*types.Chan); ok {
		dir = ch.Dir()
	}
	c.othersSend = c.othersSend || dir != types.RecvOnly
	c.othersReceive = c.othersReceive || dir != types.SendOnly
}

func (c *conduit) exposeBothEnds() { c.othersSend, c.othersReceive = true, true }

// connect records that v gets the value of e.
func (b *builder) connect(v *types.Var, e ast.Expr) {
	c := b.conduitOf(v)
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && b.builtin(call) == "make" {
		if !flow.IsChannel(b.info.TypeOf(call)) {
			return
		}
		size := call.Args[len(call.Args)-1]
		if n := b.info.Types[size].Value; len(call.Args) == 1 || n != nil && constant.Sign(n) == 0 {
			size = nil
		}
		c.sizes = append(c.sizes, size)
		return
	}
	from := b.variable(e)
	if b.info.Types[e].IsNil() || from != nil && from.Pkg() != b.pass.Pkg && !flow.IsChannel(v.Type()) {
		return // All the Conds that NewCond returns are not one.
	}
	if other := b.conduitOf(from); other != c {
		other.merged = c
		c.sizes = append(c.sizes, other.sizes...)
		c.inField, c.shape = c.inField || other.inField, cmp.Or(c.shape, other.shape)
		c.sent, c.streamed, c.returned = c.sent || other.sent, c.streamed || other.streamed, c.returned || other.returned
		c.othersSend, c.othersReceive = c.othersSend || other.othersSend, c.othersReceive || other.othersReceive
	}
}

// exposeSignatures records the channels that public functions take and return.
func (b *builder) exposeSignatures() {
	for _, f := range b.funcs {
		if !b.Public(f) {
			continue
		}
		for v := range f.Sig.Params().Variables() {
			// What the package itself passes has the ends that the package shows.
			if carriesWaits(v.Type()) && len(f.Calls()) == 0 {
				b.conduitOf(v).exposeBothEnds()
			}
		}
		for v := range f.Sig.Results().Variables() {
			if carriesWaits(v.Type()) {
				b.conduitOf(v).expose(v.Type())
			}
		}
	}
}

// unbuffered reports whether every send on c waits for a receiver.
func (c *conduit) unbuffered() bool {
	if c.shape != nil {
		return c.shape.Unbuffered
	}
	return len(c.sizes) > 0 && !slices.ContainsFunc(c.sizes, func(size ast.Expr) bool { return size != nil })
}

// onlyClosed reports whether nothing is ever sent on c.
func (c *conduit) onlyClosed() bool { return !c.sent && !c.othersSend }

// served reports whether some receive from c does more than empty it.
func (c *conduit) served() bool { return slices.ContainsFunc(c.answers, answer.serves) }

// iterates reports whether c is made for one caller, whose loop is then the only receiver of that channel.
func (c *conduit) iterates() bool { return c.returned && !c.inField && c.streamed && len(c.sizes) > 0 }

// isSemaphore reports whether c's buffer counts permits, each of which is taken by a send and given back by a receive.
// With room for just one or two, that shows only in a function that does both.
func (b *builder) isSemaphore(c *conduit) bool {
	if !c.inField || len(c.sizes) == 0 || slices.Contains(c.sizes, nil) || slices.ContainsFunc(c.sizes, b.counts) ||
		slices.ContainsFunc(c.answers, func(a answer) bool { return a.closes || a.ends == Send && !a.token }) {
		return false
	}
	return slices.ContainsFunc(c.answers, func(release answer) bool {
		return release.token && (!c.streamed && !b.holdsAtMost(c, 2) || slices.ContainsFunc(c.answers, func(acquire answer) bool {
			return acquire.ends == Receive && acquire.f.Decl == release.f.Decl && acquire.pos < release.pos
		}))
	})
}

// counts reports whether size, which may be nil, is the number of things that there are to send:
// the length of a collection, a product of two variables, or a limit that the package checks.
func (b *builder) counts(size ast.Expr) bool {
	switch e := cmp.Or(b.Definition(size), size).(type) {
	case *ast.CallExpr:
		if b.builtin(e) == "len" {
			return true
		}
	case *ast.BinaryExpr:
		return e.Op == token.MUL && b.info.Types[e.X].Value == nil && b.info.Types[e.Y].Value == nil
	}
	return b.limits()[b.objectOf(size)]
}

// findLimits returns the constants and variables that something is compared with.
func (b *builder) findLimits() map[types.Object]bool {
	limits := map[types.Object]bool{}
	for c := range b.preorder((*ast.BinaryExpr)(nil)) {
		e := c.Node().(*ast.BinaryExpr)
		if limit := b.objectOf(e.Y); limit != nil && c.ParentEdgeKind() != edge.ForStmt_Cond && slices.Contains([]token.Token{token.LSS, token.LEQ, token.GTR, token.GEQ, token.EQL}, e.Op) {
			limits[limit] = true
		}
	}
	return limits
}

// objectOf returns the constant or the variable that e is, or nil.
func (b *builder) objectOf(e ast.Expr) types.Object {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		e = sel.Sel
	}
	id, _ := e.(*ast.Ident)
	return b.info.Uses[id]
}

// oneShot reports whether c has room for one value, and nothing here takes a second from it.
func (b *builder) oneShot(c *conduit) bool { return !c.streamed && b.holdsAtMost(c, 1) }

// holdsAtMost reports whether c is always made with room, for a constant number of values that is no more than limit.
func (b *builder) holdsAtMost(c *conduit, limit int64) bool {
	if c.shape != nil {
		return 0 < c.shape.Slots && c.shape.Slots <= limit
	}
	return len(c.sizes) > 0 && !slices.ContainsFunc(c.sizes, func(size ast.Expr) bool {
		n := b.info.Types[size].Value
		return n == nil || constant.Compare(n, token.GTR, constant.MakeInt64(limit))
	})
}

// readWithCancel gives a conduit to the results of n, if that is an assignment of a context and its cancel function.
// The context is like a channel that the function closes.
func (b *builder) readWithCancel(n ast.Node) {
	assign, ok := n.(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 2 || len(assign.Rhs) != 1 {
		return
	}
	call, ok := assign.Rhs[0].(*ast.CallExpr)
	if !ok {
		return
	}
	fn, ctx, cancel := typeutil.StaticCallee(b.info, call), b.variable(assign.Lhs[0]), b.variable(assign.Lhs[1])
	if fn != nil && strings.HasPrefix(fn.FullName(), "context.WithCancel") && ctx != nil && cancel != nil {
		c := cmp.Or(b.contexts[ctx], &conduit{context: true})
		b.contexts[ctx], b.contexts[cancel] = c, c
	}
}

// contextOf returns the conduit of e, a context or a cancel function, if only one can reach it.
func (b *builder) contextOf(e ast.Expr) *conduit {
	if len(b.contexts) == 0 || b.variable(e) == nil {
		return nil
	}
	var found *conduit
	for _, v := range b.upstream(b.variable(e)) {
		c := b.contexts[v]
		if c != nil && found != nil && c != found {
			return nil
		}
		found = cmp.Or(found, c)
	}
	return found
}

// builtin returns the name of the built-in function that call calls, or "".
func (b *builder) builtin(call *ast.CallExpr) string {
	if id, ok := ast.Unparen(call.Fun).(*ast.Ident); ok && b.info.Types[call.Fun].IsBuiltin() {
		return id.Name
	}
	return ""
}
