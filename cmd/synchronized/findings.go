package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/swap"
	"github.com/go-synchronized/synchronized/internal/diag/report"
)

// findings counts a run's reports.
type findings map[report.Kind]int

var kinds = []struct {
	kind  report.Kind
	noun  string
	fails bool
}{
	{report.Deadlock, "deadlock", true},
	{report.OrderInversion, "lock order inversion", true},
	{report.RecursiveRead, "recursive read", true},
	{report.Stall, "stall", false},
	{report.NilObject, "nil object", false},
}

// add prints a report and counts it.
func (f findings) add(kind report.Kind, text string) {
	fmt.Fprintln(os.Stderr, text)
	f[kind]++
}

func (f findings) fails() bool {
	for _, k := range kinds {
		if k.fails && f[k.kind] > 0 {
			return true
		}
	}
	return false
}

// summary returns the line that ends a run. ran says that there was more to do than build.
func summary(verb string, ran, goSucceeded bool, found findings, plan swap.Plan) string {
	verdict := "ok"
	if !goSucceeded || found.fails() {
		verdict = "FAIL"
	}
	var facts []string
	if !goSucceeded {
		facts = append(facts, "go "+verb+" failed")
	}
	for _, k := range kinds {
		if n := found[k.kind]; n > 0 {
			facts = append(facts, report.Count(n, k.noun))
		}
	}
	if ran && len(found) == 0 {
		facts = append(facts, "no lock reports")
	}
	facts = append(facts, "locks swapped in "+report.Count(plan.Swapped, "package"))
	if n := len(plan.LeftAlone); n > 0 {
		facts = append(facts, fmt.Sprint(n, " left alone"))
	}
	return fmt.Sprintf("synchronized %s: %s (%s)", verb, verdict, strings.Join(facts, ", "))
}
