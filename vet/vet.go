// Package vet has analyzers that find lock bugs, in code that uses package
// synchronized or package sync. They are what "synchronized vet" runs, and work
// with any driver of [golang.org/x/tools/go/analysis].
//
// They would rather miss a bug than raise a false alarm, so silence is no proof. A comment
//
//	//synchronized:ignore the reason
//
// silences the line that it ends, or the next line if it stands alone.
package vet

import "golang.org/x/tools/go/analysis"

// Analyzers returns the analyzers that run by default: all but the [Guesses].
func Analyzers() []*analysis.Analyzer {
	return []*analysis.Analyzer{Guarded, Unreleased, Wait, Identity, Relock, Order, Unlock, HeldWait, Embedding, ClusterContext}
}

// Guesses returns the analyzers that run only when they are asked for. What they
// report is often a bug, and often not.
func Guesses() []*analysis.Analyzer {
	return []*analysis.Analyzer{MostlyGuarded, HeldCall, LostSignal}
}
