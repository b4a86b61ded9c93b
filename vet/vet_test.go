package vet_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/go-synchronized/synchronized/vet"
)

// Each folder of testdata has faults, marked with "want", and clean code. They
// are loaded as part of this module, so they use the real locks.
func TestAnalyzers(t *testing.T) {
	t.Parallel()
	module, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	analyzers := map[string]*analysis.Analyzer{
		"guarded": vet.Guarded, "unreleased": vet.Unreleased, "wait": vet.Wait, "identity": vet.Identity,
		"relock": vet.Relock, "order": vet.Order, "badunlock": vet.Unlock, "heldwait": vet.HeldWait, "embedding": vet.Embedding,
		"mostlyguarded": vet.MostlyGuarded, "fakeclock": vet.MostlyGuarded, "internal/hidden": vet.MostlyGuarded, "maybeguarded": vet.MaybeGuarded,
		"heldcall": vet.HeldCall, "lostsignal": vet.LostSignal, "unusedignore": vet.UnusedIgnore,
	}
	// One analyzer runs each folder's own, so that the library and its imports are loaded only once.
	each := &analysis.Analyzer{Name: "each", Doc: "run the folder's analyzer", Run: func(pass *analysis.Pass) (any, error) {
		own := *pass
		_, folder, _ := strings.Cut(pass.Pkg.Path(), "/testdata/")
		own.Analyzer = analyzers[folder]
		if own.Analyzer == nil {
			return nil, nil // It is the main package of a test.
		}
		return own.Analyzer.Run(&own)
	}}
	var folders []string
	for dir, a := range analyzers {
		folders, each.Requires = append(folders, "./vet/testdata/"+dir), append(each.Requires, a.Requires...)
	}
	if results := analysistest.RunWithSuggestedFixes(t, module, each, folders...); len(results) < len(folders) {
		t.Errorf("analyzed %d packages of %d", len(results), len(folders))
	}
}
