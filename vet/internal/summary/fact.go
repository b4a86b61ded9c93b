package summary

import (
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A funcFact is the summary of a function that other packages can call.
type funcFact struct {
	Events []Event
	Joins  bool // it waits for its receiver's goroutines
	Ops    []Op
	Yields []Hold
}

// An orderFact has a package's own orders among the locks that other packages can hold.
type orderFact struct {
	Orders  []Order
	Upcalls []Order // each is from a lock to a field whose callback is called under it
	Waits   []ForeignWait
}

func (*funcFact) AFact()  {}
func (*orderFact) AFact() {}

func (f *funcFact) String() string  { return fmt.Sprintf("%d lock events", len(f.Events)) }
func (f *orderFact) String() string { return fmt.Sprintf("%d lock orders", len(f.Orders)) }

// export passes on what can matter to an importer, and adds the imported orders to the result.
func (b *builder) export() {
	var shapes map[*conduit]Shape
	if !b.standard(b.pass.Pkg) {
		shapes = b.shapes()
	}
	fact := orderFact{Waits: b.foreignWaits(shapes)}
	exposed := b.exposed(fact.Waits)
	for _, f := range b.funcs {
		decl, ok := f.Cursor.Node().(*ast.FuncDecl)
		if !ok || !decl.Name.IsExported() {
			continue
		}
		fact := funcFact{Joins: b.local[f].joins() && closerName.MatchString(decl.Name.Name)}
		if decl.Recv != nil && shapes != nil {
			fact.Ops = b.ops(f, shapes)
			for _, e := range b.awaitedCallbacks(f) {
				fact.Events = append(fact.Events, b.portable(e))
			}
		}
		for _, e := range b.local[f].events {
			if e.Kind == Call || e.Kind == Callback || e.Kind == Take && exposed(e.On.Class) {
				fact.Events = append(fact.Events, b.portable(e))
			}
		}
		for _, h := range b.local[f].yields {
			fact.Yields = append(fact.Yields, portableHold(h))
		}
		if fact.Events != nil || fact.Joins || fact.Ops != nil || fact.Yields != nil {
			b.pass.ExportObjectFact(b.info.Defs[decl.Name], &fact)
		}
	}
	for keeper, list := range b.keeps {
		b.pass.ExportObjectFact(keeper, &keptFact{list})
	}
	if !b.standard(b.pass.Pkg) {
		b.exportInterfaces()
	}
	for _, o := range b.upcalls {
		o.Meeting = Meeting{Hold: portableHold(o.Hold), Event: b.portable(o.Event)}
		fact.Upcalls = append(fact.Upcalls, o)
	}
	for _, o := range b.out.Orders {
		if exposed(o.From) && exposed(o.To) && !slices.ContainsFunc(fact.Orders, func(old Order) bool {
			return old.From == o.From && old.To == o.To && subset(old.Gates, o.Gates)
		}) {
			o.Meeting = Meeting{Hold: portableHold(o.Hold), Event: b.portable(o.Event)}
			fact.Orders = append(fact.Orders, o)
		}
	}
	if fact.Orders != nil || fact.Upcalls != nil || fact.Waits != nil {
		b.pass.ExportPackageFact(&fact)
	}
	for _, pkg := range b.pass.Pkg.Imports() {
		if fact := new(orderFact); b.pass.ImportPackageFact(pkg, fact) {
			b.out.Orders = append(b.out.Orders, fact.Orders...)
		}
	}
}

// exposed returns a test for the locks that can be held while an importer's
// code runs, or that are held while such a lock is taken. Taking any other can't
// be a part of a deadlock that an importer causes.
func (b *builder) exposed(waits []ForeignWait) func(flow.Class) bool {
	held := map[flow.Class]bool{}
	exposed := func(c flow.Class) bool {
		name := c.Name[strings.LastIndexByte(c.Name, '.')+1:]
		return held[c] || c.Scope != b.pass.Pkg.Path() || token.IsExported(name)
	}
	for _, w := range waits {
		held[w.On.Class] = true
	}
	for _, o := range b.upcalls {
		held[o.From] = true
	}
	for f, fn := range b.local {
		if f.Decl == nil || !f.Decl.Name.IsExported() {
			continue
		}
		for _, h := range fn.yields {
			held[h.On.Class] = true
		}
		for _, e := range fn.events {
			held[e.On.Class] = held[e.On.Class] || f.Acquires()
			for _, h := range e.Under {
				held[h.On.Class] = held[h.On.Class] || e.Kind == Call || e.Kind == Callback
			}
		}
	}
	for grew := true; grew; {
		grew = false
		for _, o := range b.out.Orders {
			if exposed(o.To) && !exposed(o.From) {
				held[o.From], grew = true, true
			}
		}
	}
	return exposed
}

// portable returns e with nothing in it that means something only to this package's analysis.
func (b *builder) portable(e Event) Event {
	e.On, e.conduit, e.choice = e.On.Portable(), nil, nil
	e.Trail, e.Under, e.Args = slices.Clone(e.Trail), slices.Clone(e.Under), slices.Clone(e.Args)
	for i, s := range e.Trail {
		if at := b.pass.Fset.Position(s.pos); s.pos.IsValid() {
			e.Trail[i] = Step{Name: s.Name, InBranch: s.InBranch, Where: fmt.Sprintf("%s/%s:%d", b.pass.Pkg.Name(), filepath.Base(at.Filename), at.Line)}
		}
	}
	for i, h := range e.Under {
		e.Under[i] = portableHold(h)
	}
	for i, arg := range e.Args {
		e.Args[i] = arg.Portable()
	}
	e.When = slices.DeleteFunc(slices.Clone(e.When), func(c Condition) bool { return c.Of.Var() != nil })
	return e
}

func portableHold(h Hold) Hold {
	h.On, h.taken = h.On.Portable(), token.NoPos
	return h
}
