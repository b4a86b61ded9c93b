// Package golangci makes the checks of "synchronized vet" a module plugin of
// golangci-lint, under the name "synchronized". Importing it registers the plugin.
package golangci

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet"
)

func init() { register.Plugin("synchronized", newPlugin) }

// settings name checks to add to the default ones, and to leave out.
type settings struct {
	Enable  []string `json:"enable"`
	Disable []string `json:"disable"`
}

type plugin []*analysis.Analyzer

func newPlugin(raw any) (register.LinterPlugin, error) {
	s, err := register.DecodeSettings[settings](raw)
	if err != nil {
		return nil, err
	}
	checks := append(vet.Analyzers(), vet.Guesses()...)
	on := map[string]bool{}
	var known []string
	for _, check := range checks {
		known, on[check.Name] = append(known, check.Name), !slices.Contains(vet.Guesses(), check)
	}
	for i, name := range slices.Concat(s.Enable, s.Disable) {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no check %q; the checks are %s", name, strings.Join(known, ", "))
		}
		on[name] = i < len(s.Enable)
	}
	var p plugin
	for _, check := range checks {
		if on[check.Name] {
			p = append(p, check)
		}
	}
	return p, nil
}

// GetLoadMode asks for types.
func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }

// BuildAnalyzers returns the checks that the settings leave on.
func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	var analyzers []*analysis.Analyzer
	for _, check := range p {
		analyzers = append(analyzers, folded(check))
	}
	return analyzers, nil
}

// folded returns check with each finding's related lines in its message.
// golangci-lint would make an issue of each, which a //nolint on the finding doesn't reach.
func folded(check *analysis.Analyzer) *analysis.Analyzer {
	a := *check
	a.Run = func(pass *analysis.Pass) (any, error) {
		inner := *pass
		inner.Report = func(d analysis.Diagnostic) {
			d.Message = strings.TrimSuffix(d.Message, " ("+check.Name+")") // golangci-lint puts the name in front.
			for _, related := range d.Related {
				at := pass.Fset.Position(related.Pos)
				d.Message += fmt.Sprintf(" [%s:%d: %s]", filepath.Base(at.Filename), at.Line, related.Message)
			}
			d.Related = nil
			pass.Report(d)
		}
		return check.Run(&inner)
	}
	return &a
}
