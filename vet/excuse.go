package vet

import (
	"go/ast"
	"regexp"
	"strings"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file reads the comments and names which say that a use without the lock is right.

var (
	aboutSharing = regexp.MustCompile(`(?i)lock|mutex|protect|guard|\brac[ey]|safe|immutable|goroutine|thread|synchroni|concurren`)
	forSetUp     = regexp.MustCompile(`(?i)\b(called|set|used) (only )?(before|prior to)\b`)
	forLater     = regexp.MustCompile(`(?i)\b(after|until|once)\b[^.]*(\.\w+)? (is|are|has been|have been) (called|done|finished|closed|complete)`)

	// A package that supports tests is left out as test files are, since a test can know that it is alone.
	supportsTests = regexp.MustCompile(`(^|/)((test|mock|fake)\w*$|(tests?|e2e|integration|testing)(/|$))|(testing|testutils?|mocks?)$`)
)

// setUpMethods returns the names of the functions, and of the methods of interfaces, whose comments say that they are for set-up.
func setUpMethods(p *flow.Package) map[string]bool {
	names := map[string]bool{}
	read := func(name *ast.Ident, doc *ast.CommentGroup) {
		if name.IsExported() && forSetUp.MatchString(strings.Join(strings.Fields(doc.Text()), " ")) {
			names[name.Name] = true
		}
	}
	for c := range p.Root.Preorder((*ast.FuncDecl)(nil), (*ast.InterfaceType)(nil)) {
		switch n := c.Node().(type) {
		case *ast.FuncDecl:
			read(n.Name, n.Doc)
		case *ast.InterfaceType:
			for _, method := range n.Methods.List {
				for _, name := range method.Names {
					read(name, method.Doc)
				}
			}
		}
	}
	return names
}

// commentExcuses reports whether a comment beside s, or on its function, says that it needs no lock, or keeps it for one phase.
func (in *inference) commentExcuses(s slip) bool {
	own := lineOf(in.pass, s.expr.Pos())
	for file := range s.at.Func.Cursor.Enclosing((*ast.File)(nil)) {
		for _, group := range file.Node().(*ast.File).Comments {
			distance := own.number - lineOf(in.pass, group.End()).number
			if (distance < 0 || distance > 2) && (s.at.Func.Decl == nil || group != s.at.Func.Decl.Doc) {
				continue
			}
			text := strings.Join(strings.Fields(group.Text()), " ")
			if needsNoLock.MatchString(text) && aboutSharing.MatchString(text) || forSetUp.MatchString(text) || forLater.MatchString(text) {
				return true
			}
		}
	}
	return false
}
