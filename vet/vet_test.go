package vet_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/go-synchronized/synchronized/vet"
)

// Each folder of testdata has faults, marked with "want", and clean code. They
// are loaded as part of this module, so they use the real locks.
func TestAnalyzers(t *testing.T) {
	module, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	for dir, a := range map[string]*analysis.Analyzer{
		"guarded": vet.Guarded, "unreleased": vet.Unreleased, "wait": vet.Wait, "identity": vet.Identity,
	} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			analysistest.Run(t, module, a, "./vet/testdata/"+dir)
		})
	}
}
