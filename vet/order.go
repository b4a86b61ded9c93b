package vet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
	"github.com/go-synchronized/synchronized/vet/internal/summary"
)

// Order reports locks that are taken in orders that form a cycle.
var Order = &analysis.Analyzer{
	Name: "lockorder",
	Doc: `report locks that are taken in orders that form a cycle

A lock is known by its declaration, so one field of all objects is one lock,
unless the objects were made for different fields.
Orders under a common lock, and on objects under construction, are left out.
The finding is at the cycle's rarest order, unless that is in a generated file.`,
	Requires: []*analysis.Analyzer{ignores, summary.Analyzer},
	Run:      runOrder,
}

// An arc has all the orders from one lock to another, those with the shortest trails first.
type arc struct {
	from, to flow.Class
	orders   []summary.Order
	reported bool
}

func runOrder(pass *analysis.Pass) (any, error) {
	relocked := relocks(pass)
	var arcs []*arc
	graph := map[flow.Class][]*arc{}
	for _, o := range pass.ResultOf[summary.Analyzer].(*summary.Package).Orders {
		if slices.ContainsFunc(relocked, func(r summary.Relock) bool { return start(r.Event) == start(o.Event) }) {
			continue // A call that never returns makes no order.
		}
		i := slices.IndexFunc(graph[o.From], func(a *arc) bool { return a.to == o.To })
		if i < 0 {
			i, arcs = len(graph[o.From]), append(arcs, &arc{from: o.From, to: o.To})
			graph[o.From] = append(graph[o.From], arcs[len(arcs)-1])
		}
		a := graph[o.From][i]
		if !slices.ContainsFunc(a.orders, func(old summary.Order) bool { return start(old.Event) == start(o.Event) && start(o.Event).IsValid() }) {
			a.orders = append(a.orders, o)
		}
	}
	for _, a := range arcs {
		slices.SortStableFunc(a.orders, func(x, y summary.Order) int { return cmp.Compare(len(x.Event.Trail), len(y.Event.Trail)) })
	}
	// Of two arcs that are as rare, the later is the one that breaks with the other.
	slices.Reverse(arcs)
	slices.SortStableFunc(arcs, func(a, b *arc) int { return cmp.Compare(len(a.orders), len(b.orders)) })

	var causes causes
	// Cycles of two come first, since one wrong order can also close many longer ones.
	for _, longest := range []int{2, len(arcs)} {
		for _, a := range arcs {
			var cycles [][]summary.Order
			for _, o := range a.orders {
				if !a.reported && start(o.Event).IsValid() {
					if cycle := closeCycle(graph, o, longest); cycle != nil {
						cycles = append(cycles, cycle)
					}
				}
			}
			if cycles != nil {
				a.reported = true
				addCycles(pass, &causes, cycles)
			}
		}
		// The other order of a reported pair closes no longer cycle, since that would be the same disagreement again.
		for _, a := range arcs {
			a.reported = a.reported || slices.ContainsFunc(graph[a.to], func(back *arc) bool { return back.reported && back.to == a.from })
		}
	}
	causes.report(pass)
	return nil, nil
}

// closeCycle returns a short cycle that starts with first and whose orders can all be under way at once, or nil.
func closeCycle(graph map[flow.Class][]*arc, first summary.Order, longest int) []summary.Order {
	seen := map[flow.Class]bool{first.To: true}
	for queue := [][]summary.Order{{first}}; len(queue) > 0 && len(queue[0]) < longest; queue = queue[1:] {
		path := queue[0]
		for _, a := range graph[path[len(path)-1].To] {
			if a.reported || seen[a.to] || a.to != first.From && len(path)+1 == longest {
				continue
			}
			i := slices.IndexFunc(a.orders, func(o summary.Order) bool {
				return !unlikely(path, &o) && follows(o, path[len(path)-1]) && (a.to != first.From || follows(first, o)) &&
					!slices.ContainsFunc(path, func(earlier summary.Order) bool { return exclusive(o, earlier) })
			})
			if i < 0 {
				continue
			}
			longer := append(slices.Clip(path), a.orders[i])
			if a.to == first.From {
				// Locks that are each inside the last are a tree's, however its types recur.
				if slices.ContainsFunc(longer, func(o summary.Order) bool { return !o.Event.On.Below(o.On) }) {
					return longer
				}
				continue
			}
			seen[a.to], queue = true, append(queue, longer)
		}
	}
	return nil
}

// follows reports whether the lock that next holds can be the very one that o waits for.
func follows(next, o summary.Order) bool {
	// An order within one object is not the reverse of one that goes from an object to another of its type.
	twoObjects := next.To == o.From && next.On.Beside(next.Event.On) && o.On.Before(o.Event.On)
	return !next.On.Distinct(o.Event.On) && !twoObjects
}

const (
	// maxOnceCalls is the most calls in a cycle that has a Once.
	maxOnceCalls = 4
	// maxBranches is how many of a cycle's calls may be in branches. With more, it is likely that their conditions can't all hold at once.
	maxBranches = 3
)

// unlikely reports whether path and then o depend on too many conditions to report.
func unlikely(path []summary.Order, o *summary.Order) bool {
	locks, calls, stored, forked, branches := len(path)+1, 0, 0, 0, 0
	count := func(e *summary.Event) {
		calls, branches = calls+len(e.Trail)-1, branches+e.Branches()
		if e.Dynamic {
			stored++
		}
		if e.Forked {
			forked++
		}
	}
	count(&o.Event)
	once := o.Once || o.Event.Once
	for i := range path {
		count(&path[i].Event)
		once = once || path[i].Once
	}
	// Shutting down is full of tests for having been shut down, so a cycle through its Once must be short.
	if once && calls > maxOnceCalls {
		return true
	}
	// Each further lock or stored call is one more guess that two names are for one object.
	return forked > 1 || locks > 3 || locks > 2 && (stored > 0 || calls > locks) || branches > maxBranches
}

// exclusive reports whether a common lock keeps a and b from happening at once.
func exclusive(a, b summary.Order) bool {
	return slices.ContainsFunc(a.Gates, func(x summary.Gate) bool {
		return slices.ContainsFunc(b.Gates, func(y summary.Gate) bool { return x.Class == y.Class && !(x.Read && y.Read) })
	})
}

// addCycles makes one finding of cycles that start with the same two locks, or with the same call.
func addCycles(pass *analysis.Pass, causes *causes, cycles [][]summary.Order) {
	cycles = slices.DeleteFunc(cycles, func(c []summary.Order) bool {
		pos := start(c[0].Event)
		silenced := silence(pass, pos)
		return silenced || generated(pass, pos)
	})
	if len(cycles) == 0 {
		return
	}
	first := cycles[0][0]
	d := analysis.Diagnostic{Pos: start(first.Event), Related: append(taken(first.Hold), trail(first.Event)...)}
	var others []string
	for _, o := range cycles[0][1:] {
		others = append(others, o.To.Name+" under "+o.From.Name)
		if !start(o.Event).IsValid() {
			d.Related = append(d.Related, note(d.Pos, "at %s, %s", o.Event.Trail[0].Where, describeOrder(o)))
			continue
		}
		d.Related = slices.Concat(d.Related, []analysis.RelatedInformation{note(start(o.Event), "%s", describeOrder(o))}, taken(o.Hold), trail(o.Event))
	}
	for _, c := range cycles[1:] {
		d.Related = append(d.Related, note(start(c[0].Event), "here too, %s", describeOrder(c[0])))
	}
	unless := ""
	for i, o := range cycles[0] {
		if next := cycles[0][(i+1)%len(cycles[0])]; o.Event.Read && next.Read {
			unless = " when a writer waits for " + o.To.Name
		}
	}
	conflict := describeOrder(first) + ", but other code locks " + strings.Join(others, ", and ")
	d.Message = fmt.Sprintf("%s; that can deadlock%s, so take them in one order", conflict, unless)
	causes.add(pass, d, conflict, d.Pos)
}

func describeOrder(o summary.Order) string {
	text := o.To.Name + " is locked under " + o.From.Name
	if len(o.Event.Trail) > 1 {
		text += ", by " + route(o.Event)
	}
	return text
}
