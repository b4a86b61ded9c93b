package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"regexp"

	"golang.org/x/tools/go/analysis"
)

var ignoreComment = regexp.MustCompile(`(?i)(^/\*|//)\s*synchronized:\s*ignore\b`)

// report reports a finding at pos, unless a comment silences its line.
func report(pass *analysis.Pass, pos token.Pos, format string, args ...any) {
	emit(pass, analysis.Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// emit is report for a finding that has related positions or a fix.
func emit(pass *analysis.Pass, d analysis.Diagnostic) {
	if !ignored(pass, d.Pos) {
		pass.Report(d)
	}
}

func ignored(pass *analysis.Pass, pos token.Pos) bool {
	return silenced(pass.Fset, fileAt(pass, pos), pos)
}

// fileAt returns the file that has pos, or an empty one.
func fileAt(pass *analysis.Pass, pos token.Pos) *ast.File {
	for _, file := range pass.Files {
		if file.FileStart <= pos && pos <= file.FileEnd {
			return file
		}
	}
	return new(ast.File)
}

func note(pos token.Pos, format string, args ...any) analysis.RelatedInformation {
	return analysis.RelatedInformation{Pos: pos, Message: fmt.Sprintf(format, args...)}
}

func silenced(fset *token.FileSet, file *ast.File, pos token.Pos) bool {
	line := func(pos token.Pos) int { return fset.PositionFor(pos, false).Line }
	for _, group := range file.Comments {
		for _, c := range group.List {
			distance := line(pos) - line(c.Pos())
			if distance != 0 && distance != 1 || !ignoreComment.MatchString(c.Text) {
				continue
			}
			alone := true
			for n := range ast.Preorder(file) {
				alone = alone && !(n.Pos() < c.Pos() && line(n.Pos()) == line(c.Pos()) || n.End() <= c.Pos() && line(n.End()) == line(c.Pos()))
			}
			if distance == 0 || alone {
				return true
			}
		}
	}
	return false
}

// where is a short form of pos, for use inside a message.
func where(pass *analysis.Pass, pos token.Pos) string {
	p := pass.Fset.Position(pos)
	return fmt.Sprintf("%s:%d", filepath.Base(p.Filename), p.Line)
}
