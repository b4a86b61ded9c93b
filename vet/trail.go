package vet

import (
	"go/token"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/summary"
)

// start is where the way to e begins.
func start(e summary.Event) token.Pos { return e.Trail[0].Pos() }

// trail returns a note for each step on the way to e but the first. Steps in
// other packages have no position, so they are told at the last one that has.
func trail(e summary.Event) []analysis.RelatedInformation {
	var notes []analysis.RelatedInformation
	pos := start(e)
	for i, s := range e.Trail[1:] {
		verb := " calls "
		if i == len(e.Trail)-2 && (e.Kind == summary.Send || e.Kind == summary.Receive) {
			verb = " waits at "
		}
		text := e.Trail[i].Name + verb + s.Name
		if s.Pos().IsValid() {
			pos = s.Pos()
		} else {
			text += " at " + s.Where
		}
		notes = append(notes, note(pos, "%s", text))
	}
	return notes
}

// route is the way to e on one line.
func route(e summary.Event) string {
	var names []string
	for _, s := range e.Trail {
		names = append(names, s.Name)
	}
	return strings.Join(names, " -> ")
}

// taken returns a note for where h began, if that is in this package.
func taken(h summary.Hold) []analysis.RelatedInformation {
	if !h.Taken().IsValid() {
		return nil
	}
	how := "locked"
	if h.Read {
		how = "locked for reading"
	} else if h.Once {
		how = "entered"
	}
	return []analysis.RelatedInformation{note(h.Taken(), "%s is %s here", h.Text, how)}
}
