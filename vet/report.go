package vet

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"
)

// report reports a finding at pos, unless a comment silences it.
func report(pass *analysis.Pass, pos token.Pos, format string, args ...any) {
	emit(pass, analysis.Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// emit is report for a finding that has related positions or a fix.
func emit(pass *analysis.Pass, d analysis.Diagnostic) {
	silenced := silence(pass, d.Pos)
	if !silenced {
		pass.Report(signed(pass, d))
	}
}

// causes gathers findings, so that those with one cause are reported as one.
type causes struct {
	findings []*analysis.Diagnostic
	of       map[any]*analysis.Diagnostic
}

// add adds d, unless a comment silences it. If an earlier finding has
// one of its keys, d becomes a note on that, which says what is wrong there.
func (c *causes) add(pass *analysis.Pass, d analysis.Diagnostic, what string, keys ...any) {
	silenced := silence(pass, d.Pos)
	if silenced {
		return
	}
	finding := &d
	if i := slices.IndexFunc(keys, func(key any) bool { return c.of[key] != nil }); i >= 0 {
		finding = c.of[keys[i]]
		finding.Related = append(finding.Related, note(d.Pos, "here too, %s", what))
	} else {
		c.findings = append(c.findings, finding)
	}
	if c.of == nil {
		c.of = map[any]*analysis.Diagnostic{}
	}
	for _, key := range keys {
		c.of[key] = cmp.Or(c.of[key], finding)
	}
}

func (c *causes) report(pass *analysis.Pass) {
	for _, d := range c.findings {
		pass.Report(signed(pass, *d))
	}
}

// signed returns d with its check's name, which not every driver would show.
func signed(pass *analysis.Pass, d analysis.Diagnostic) analysis.Diagnostic {
	d.Message += " (" + pass.Analyzer.Name + ")"
	return d
}

// generated reports whether pos is in a generated file.
func generated(pass *analysis.Pass, pos token.Pos) bool {
	for _, file := range pass.Files {
		if file.FileStart <= pos && pos <= file.FileEnd {
			return ast.IsGenerated(file)
		}
	}
	return false
}

func note(pos token.Pos, format string, args ...any) analysis.RelatedInformation {
	return analysis.RelatedInformation{Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// where is a short form of pos, for use inside a message.
func where(pass *analysis.Pass, pos token.Pos) string {
	p := pass.Fset.Position(pos)
	return fmt.Sprintf("%s:%d", filepath.Base(p.Filename), p.Line)
}
