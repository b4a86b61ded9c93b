// Package summary works out what each function does with locks, by itself and
// through everything that it calls.
//
// A function's summary is a list of events: a lock that it takes, a parameter
// that it calls, a channel that it waits on. Each has the locks that the
// function holds meanwhile. A call restates the callee's events in the caller's
// terms (call.go), and they meet the caller's own holds (meet.go). Summaries go
// to other packages as facts (fact.go), so no more than one package's source is
// ever needed.
//
// Test files are left out. Tests hold locks to stage things, some deadlock on purpose,
// and a run shows the others. What they put in a field says nothing about the program.
package summary

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// Analyzer's result is a *Package.
var Analyzer = &analysis.Analyzer{
	Name:       "locksummary",
	Doc:        "work out which locks each function takes while it holds which",
	Requires:   []*analysis.Analyzer{flow.Analyzer},
	FactTypes:  []analysis.Fact{new(funcFact), new(orderFact), new(keptFact)},
	ResultType: reflect.TypeFor[*Package](),
	Run:        run,
}

// These limits keep a summary's size independent of the program's.
const (
	maxDepth  = 7  // calls between a hold and an event
	maxTakes  = 64 // for one function; the nearest are kept
	maxOthers = 24 // likewise, for the other kinds of event
)

// A Package has what the summaries show about one package.
type Package struct {
	Relocks []Relock
	Orders  []Order // those of this package, then those of the packages that it imports
	Stuck   []Stuck
	Guessed []Stuck // a call of an unknown function, or a wait that unknown code must end
	Dropped []Dropped
}

// detached returns p with no way to the analysis that made it, which takes far more memory, and can then be freed.
func (p Package) detached() *Package {
	for _, list := range [][]Stuck{p.Stuck, p.Guessed} {
		for i := range list {
			list[i].Event.conduit, list[i].Event.choice = nil, nil
			for j := range list[i].Chain {
				list[i].Chain[j].First.conduit, list[i].Chain[j].First.choice = nil, nil
			}
		}
	}
	return &p
}

// A Kind is what an Event does.
type Kind int

const (
	Take     Kind = iota // waits for a lock
	Call                 // calls a parameter that is a function, or a method of one that is an interface
	Callback             // calls a field that another package may have filled
	Send                 // waits to send
	Receive              // waits to receive
	Join                 // waits for a WaitGroup
	Sleep                // waits on a Cond
	Transfer             // waits for a connection's peer
)

// An Access is a lock and the way that it is held.
type Access struct {
	On              flow.Ref
	Read, Reentrant bool
	Locker          bool // it is used through an interface, which hides whether it is re-entrant
	Once            bool // it is a sync.Once, held while its function runs
	Final           bool // that Once is for shutting down
}

// An Event is something that a function may do.
type Event struct {
	Kind Kind
	Access
	Method string     // for a Call of an interface's method
	Args   []flow.Ref // for a Call

	Dynamic  bool // the way has a call of a stored value
	Forked   bool // such a value may also be some other function
	Awaited  bool // another goroutine does it, for which the way waits: see awaited.go
	Under    []Hold
	Released []flow.Class // the caller's locks that have been given up; the zero Class stands for any
	When     []Condition
	Trail    []Step // from the outermost call to the operation itself

	conduit    *conduit // what a wait is on
	choice     *choice  // its select's other cases, if there are any
	occasional bool     // see isOccasional
}

func (e *Event) waits() bool { return e.Kind >= Send }

// passes reports whether the way to e has a step in f.
func (e *Event) passes(f *flow.Func) bool {
	return slices.ContainsFunc(e.Trail, func(s Step) bool { return flow.Spans(f.Cursor.Node(), s.pos) })
}

// tooFar reports whether the way to e is too long to follow. A stored call counts for more, since it may be another object's.
func (e *Event) tooFar() bool {
	depth := len(e.Trail)
	for _, h := range e.Under {
		if h.Once {
			depth-- // The function of a Once is no call of its own.
		}
	}
	return depth > maxDepth || e.Dynamic && depth > maxDepth-2
}

// Branches returns how many calls on the way to e are in branches. The operation at the end is not counted.
func (e *Event) Branches() int {
	n := 0
	for _, s := range e.Trail[:len(e.Trail)-1] {
		if s.InBranch {
			n++
		}
	}
	return n
}

// A Hold is a lock that is held during an Event.
type Hold struct {
	Access
	Text      string
	Met       bool // a callee has already recorded that it meets the event
	Sometimes bool // only some paths have it
	taken     token.Pos
}

// Taken is where h began, if that is in this package.
func (h Hold) Taken() token.Pos { return h.taken }

// A Step is one call on the way to an Event.
type Step struct {
	Name     string // what is called
	Where    string // its file and line, if it is in another package
	InBranch bool   // some condition that is not evaluated decides whether it is made
	pos      token.Pos
}

// Pos is the position of s, if it is in this package.
func (s Step) Pos() token.Pos { return s.pos }

// A Meeting is an Event under a Hold.
type Meeting struct {
	Hold
	Event Event
}

// A function has a summary. Its flow is nil if it is in another package.
type function struct {
	flow    *flow.Func
	name    string
	events  []Event
	sites   []*site
	callers []caller
	armings []arming
	yields  []Hold // see findYields
	grown   int    // the last round that added to events
	gates   []Gate // what all of its callers hold, once entered is set
	entered bool
	answers []answer // those that it makes on its receiver's conduits, if it is an exported method

	// These are for a function of another package.
	joiner bool // it waits for its receiver's goroutines
	ops    []Op
}

type builder struct {
	*flow.Package
	pass     *analysis.Pass
	info     *types.Info
	funcs    []*flow.Func // those outside tests
	local    map[*flow.Func]*function
	others   map[*types.Func]*function
	values   map[*types.Var][]source // what each variable is given
	reaching map[*types.Var][]source // the same, followed through other variables
	fillings map[slot][]source
	conduits map[*types.Var]*conduit
	parts    map[part]*types.Var     // see inside
	shaped   []*types.Var            // the same variables, in a fixed order
	boxed    map[string]*types.Var   // see findBoxed
	contexts map[*types.Var]*conduit // for each variable that is given a result of context.WithCancel

	implementersOf map[*types.Named][]*types.Named
	orders         map[[2]flow.Class][]*Order // indexOrders, for heldWaits to be judged by
	heldWaits      []heldWait
	out            Package

	limits          func() map[types.Object]bool // findLimits, on first use
	storedCallbacks func() map[string][]Event    // findCallbacks, on first use
	setsDeadlines   bool
	written         map[flow.Class]bool // the locks that it takes for writing once set up, so that a second reader can wait

	takers    map[*types.Var]*flow.Func // the exported function that has each parameter
	fillables map[*types.Var]bool
	keeps     map[types.Object][]kept
	upcalls   []Order                   // the calls of fillable fields under this package's locks
	entrusted map[flow.Class][]ast.Expr // what this package puts in each field of another
}

func run(pass *analysis.Pass) (any, error) {
	b := &builder{
		Package:   pass.ResultOf[flow.Analyzer].(*flow.Package),
		pass:      pass,
		info:      pass.TypesInfo,
		local:     map[*flow.Func]*function{},
		fillings:  map[slot][]source{},
		others:    map[*types.Func]*function{},
		values:    map[*types.Var][]source{},
		reaching:  map[*types.Var][]source{},
		conduits:  map[*types.Var]*conduit{},
		parts:     map[part]*types.Var{},
		boxed:     map[string]*types.Var{},
		contexts:  map[*types.Var]*conduit{},
		written:   map[flow.Class]bool{},
		takers:    map[*types.Var]*flow.Func{},
		fillables: map[*types.Var]bool{},
		keeps:     map[types.Object][]kept{},
		entrusted: map[flow.Class][]ast.Expr{},

		implementersOf: map[*types.Named][]*types.Named{},
	}
	b.limits, b.storedCallbacks = sync.OnceValue(b.findLimits), sync.OnceValue(b.findCallbacks)
	b.funcs = slices.DeleteFunc(slices.Clone(b.Funcs), func(f *flow.Func) bool { return f.InTest })
	for _, f := range b.funcs {
		b.local[f] = &function{flow: f, name: "a function"}
		if decl, ok := f.Cursor.Node().(*ast.FuncDecl); ok {
			b.local[f].name = decl.Name.Name
			for v := range f.Sig.Params().Variables() {
				if decl.Name.IsExported() && callable(v.Type()) {
					b.takers[v] = f
				}
			}
		} else if f.Decl != nil {
			b.local[f].name = "a function in " + f.Decl.Name.Name
		}
	}
	b.findValues()
	b.findSites()
	for round := 1; b.extend(round); round++ {
	}
	b.conclude()
	b.answerUpcalls()
	b.export()
	return b.out.detached(), nil
}

// preorder yields the nodes of those types, outside test files.
func (b *builder) preorder(kinds ...ast.Node) iter.Seq[inspector.Cursor] {
	return func(yield func(inspector.Cursor) bool) {
		for file := range b.Root.Children() {
			if b.InTest(file.Node().Pos()) {
				continue
			}
			for c := range file.Preorder(kinds...) {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// extend adds to each summary what its callees gained in the last round, and reports whether any grew.
func (b *builder) extend(round int) (grew bool) {
	for _, f := range b.funcs {
		fn := b.local[f]
		for _, s := range fn.sites {
			if s.async || round > 1 && !slices.ContainsFunc(s.uses, func(g *function) bool { return g.grown >= round-1 }) {
				continue
			}
			for _, e := range b.events(s, everything) {
				e, matters := b.outside(s, e)
				if !matters {
					continue
				}
				added := fn.add(e)
				if added {
					fn.grown, grew = round, true
				}
			}
		}
	}
	return grew
}

// add adds e to f's summary, unless that has it by a way that is no longer.
func (f *function) add(e Event) bool {
	farthest, alike, limit := -1, 0, maxOthers
	if e.Kind == Take {
		limit = maxTakes
	}
	for i := range f.events {
		old := &f.events[i]
		if (old.Kind == Take) != (e.Kind == Take) {
			continue
		}
		if old.covers(&e) {
			if len(e.Trail) >= len(old.Trail) || !e.covers(old) {
				return false
			}
			f.events[i] = e
			return true
		}
		alike++
		if farthest < 0 || len(old.Trail) > len(f.events[farthest].Trail) {
			farthest = i
		}
	}
	switch {
	case alike < limit:
		f.events = append(f.events, e)
	case len(e.Trail) < len(f.events[farthest].Trail):
		f.events[farthest] = e
	default:
		return false
	}
	return true
}

// covers reports whether a caller learns nothing from other that it doesn't from e.
func (e *Event) covers(other *Event) bool {
	return e.Kind == other.Kind && e.conduit == other.conduit && (e.choice == nil || e.choice == other.choice) && (!e.occasional || other.occasional) &&
		e.Access == other.Access && e.Method == other.Method && (!e.Awaited || other.Awaited) &&
		(!e.Dynamic || other.Dynamic) && (!e.Forked || other.Forked) && subset(e.Released, other.Released) && subset(e.When, other.When) &&
		(e.Kind != Call && e.Kind != Callback || len(e.Under) >= len(other.Under))
}

func subset[T comparable](a, b []T) bool {
	return !slices.ContainsFunc(a, func(x T) bool { return !slices.Contains(b, x) })
}

// outside returns e, an event at s, as the callers of s's function see it, if it can matter to them.
func (b *builder) outside(s *site, e Event) (Event, bool) {
	if _, again := e.relock(); again || e.tooFar() || !e.waits() && b.private(s, e.On) {
		return e, false
	}
	f, inner := s.at.Func, e
	e.On = b.Outside(e.On, f)
	if !e.waits() && f.Declares(inner.On.Var()) && inner.On.Class.Name == inner.On.Var().Name() {
		return e, false // Each call has its own.
	}
	if !e.waits() && !e.On.SameRoot(e.On) && (e.Kind != Take || !e.On.Class.Known()) {
		return e, false
	}
	e.Under, e.Args, e.When = nil, nil, nil
	for _, h := range inner.Under {
		_, _, ordered := s.order(h, inner)
		h.On, h.Met = b.Outside(h.On, f), h.Met || ordered || e.waits()
		e.Under = append(e.Under, h)
	}
	for _, arg := range inner.Args {
		e.Args = append(e.Args, b.Outside(arg, f))
	}
	for _, c := range inner.When {
		// A field can change on the way, so only the nearest callers are told of a condition on one.
		c.Of = b.Outside(c.Of, f)
		if c.Of.SameRoot(c.Of) && (c.Of.Path == "" || len(e.Trail) < 3) && !slices.Contains(e.When, c) {
			e.When = append(e.When, c)
		}
	}
	return e, true
}
