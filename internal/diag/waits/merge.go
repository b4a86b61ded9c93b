package waits

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
)

// merge makes one party of those that are at the same place in the code. It leaves alone
// each party for whose index apart reports true, and owners that are on no goroutine.
func merge(parties []report.Party, apart func(int) bool) (merged []report.Party) {
	type group struct {
		index        int
		holds, wants map[string]bool
	}
	groups := map[string]group{}
	for i, p := range parties {
		if len(p.Goroutines) == 0 || apart(i) {
			merged = append(merged, p)
			continue
		}
		key := fmt.Sprint(p.State, p.Reading, p.Holds == "", lines(p.Stack), lines(p.HeldAt))
		g, ok := groups[key]
		if !ok {
			g = group{len(merged), map[string]bool{}, map[string]bool{}}
			groups[key], merged = g, append(merged, p)
		} else {
			m := &merged[g.index]
			m.Goroutines, m.Waited = append(m.Goroutines, p.Goroutines...), max(m.Waited, p.Waited)
			m.Held = max(m.Held, p.Held)
		}
		g.holds[p.Holds], g.wants[p.Wants] = true, true
	}
	for _, g := range groups {
		m := &merged[g.index]
		slices.Sort(m.Goroutines)
		m.Goroutines = slices.Compact(m.Goroutines)
		m.Holds += andOthers(len(g.holds))
		m.Wants += andOthers(len(g.wants))
	}
	return merged
}

func andOthers(locks int) string {
	if locks == 1 {
		return ""
	}
	return " and " + report.Count(locks-1, "other lock")
}

func lines(frames []stack.Frame) string {
	var b strings.Builder
	for _, f := range frames {
		fmt.Fprintf(&b, "%s:%d\n", f.File, f.Line)
	}
	return b.String()
}
