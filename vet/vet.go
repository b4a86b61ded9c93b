// Package vet has analyzers that find lock bugs, in code that uses package
// synchronized or package sync. They are what "synchronized vet" runs, and work
// with any driver of [golang.org/x/tools/go/analysis].
//
// They would rather miss a bug than raise a false alarm, so silence is no proof.
// Each finding ends with the name of its check. A comment
//
//	//synchronized:ignore relock the reason
//
// silences that check, or all if it names none, on the line that it ends, or on
// the next line if it stands alone.
package vet

import "golang.org/x/tools/go/analysis"

// Analyzers returns the analyzers that run by default: all but the [Guesses].
func Analyzers() []*analysis.Analyzer { return append(defaults(), UnusedIgnore) }

// defaults returns the default checks of the code itself.
func defaults() []*analysis.Analyzer {
	return []*analysis.Analyzer{Relock, Order, HeldWait, LostSignal, Unreleased, Unlock, Guarded, MostlyGuarded, Wait, Identity, Embedding}
}

// Guesses returns the analyzers that run only when they are asked for. What they
// report is often a bug, and often not.
func Guesses() []*analysis.Analyzer { return []*analysis.Analyzer{HeldCall, MaybeGuarded} }
