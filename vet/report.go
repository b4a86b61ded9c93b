package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"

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
