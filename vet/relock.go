package vet

import (
	"fmt"
	"go/token"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/summary"
)

// Relock reports a lock that is taken again by its holder.
var Relock = &analysis.Analyzer{
	Name: "relock",
	Doc: `report a lock that is taken again by its holder

It follows calls, deferred calls, closures, formatting, and the interfaces and
function fields whose contents the package shows. A second RLock counts, since
it waits behind any writer that has arrived in between.`,
	Requires: []*analysis.Analyzer{ignores, summary.Analyzer},
	Run:      runRelock,
}

// relocks returns the second locks, with one for each call.
func relocks(pass *analysis.Pass) (found []summary.Relock) {
	seen := map[token.Pos]bool{}
	for _, m := range pass.ResultOf[summary.Analyzer].(*summary.Package).Relocks {
		if !seen[start(m.Event)] {
			seen[start(m.Event)], found = true, append(found, m)
		}
	}
	return found
}

func runRelock(pass *analysis.Pass) (any, error) {
	var causes causes
	for _, m := range relocks(pass) {
		e := m.Event
		by := ""
		if len(e.Trail) > 1 {
			by = ", by " + route(e)
		}
		format := "%s is locked again while it is held%s; that deadlocks"
		switch {
		case m.Once:
			format = "%s is entered again from its own function%s; that deadlocks"
		case m.Sometimes:
			format = "%s can still be held when it is locked again%s; that deadlocks, so unlock it on every path that leads here"
		case m.Read && e.Read:
			format = "%s is locked for reading while it is held for reading%s; that deadlocks if a writer arrives in between"
		case m.Read && m.Reentrant && e.Reentrant:
			format = "%s is locked for writing while it is held for reading%s; that fails with ErrUpgrade"
		case m.Read:
			format = "%s is locked for writing while it is held for reading%s; that deadlocks"
		}
		d := analysis.Diagnostic{Pos: start(e), Message: fmt.Sprintf(format, m.Text, by), Related: trail(e)}
		if m.Taken() != d.Pos {
			d.Related = append(taken(m.Hold), d.Related...)
		}
		// The second locks under one hold have one cause. So have holders that come to theirs by one inner call.
		var keys []any
		if m.Taken().IsValid() {
			keys = append(keys, [2]any{m.In, m.Taken()})
		}
		if n := len(e.Trail); n > 3 {
			keys = append(keys, [2]summary.Step(e.Trail[n-2:]))
		}
		causes.add(pass, d, m.Text+" is locked again"+by, keys...)
	}
	causes.report(pass)
	return nil, nil
}
