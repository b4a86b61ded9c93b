package vet

import (
	"cmp"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file reads the comments and names which say that a use without the lock is right.

var (
	aboutSharing = regexp.MustCompile(`(?i)lock|mutex|protect|guard|\brac[ey]|safe|immutable|goroutine|thread|synchroni|concurren`)
	forSetUp     = regexp.MustCompile(`(?i)\b(called|set|used) (only )?(before|prior to)\b`)
	forLater     = regexp.MustCompile(`(?i)\b(after|until|once)\b[^.]*(\.\w+)? (is|are|has been|have been) (called|done|finished|closed|complete)`)
	forOne       = regexp.MustCompile(`(?i)(\bnot|n't|\bnon|\bnever)[- ](an? |be )?((thread|goroutine|concurrency|concurrent)[- ]?safe|safe (for|to \w+) (use )?(concurrent|(by|from) multiple)|(used|called) concurrent)|` +
		`\bexternal(ly)? (synchroni|lock)`)

	// A function or a package that supports tests is left out as test files are, since a test can know that it is alone.
	testHelper    = regexp.MustCompile(`^[tT]est[A-Z_]|ForTest(s|ing)?$`)
	supportsTests = regexp.MustCompile(`(^|/)((test|mock|fake)\w*$|(tests?|e2e|integration|testing)(/|$))|(testing|testutils?|mocks?)$`)
)

// oneLine returns the text of a comment, which may be nil, with single spaces between its words.
func oneLine(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}

// setUpMethods returns the names of the functions, and of the methods of interfaces, whose comments say that they are for set-up.
func setUpMethods(p *flow.Package) map[string]bool {
	names := map[string]bool{}
	read := func(name *ast.Ident, doc *ast.CommentGroup) {
		if name.IsExported() && forSetUp.MatchString(oneLine(doc)) {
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

// typesForOne returns the types whose comments leave it to their users to keep goroutines apart.
func typesForOne(pass *analysis.Pass, p *flow.Package) map[*types.TypeName]bool {
	found := map[*types.TypeName]bool{}
	for c := range p.Root.Preorder((*ast.TypeSpec)(nil)) {
		if spec := c.Node().(*ast.TypeSpec); saysForOne(cmp.Or(spec.Doc, c.Parent().Node().(*ast.GenDecl).Doc)) {
			found[pass.TypesInfo.Defs[spec.Name].(*types.TypeName)] = true
		}
	}
	return found
}

func saysForOne(doc *ast.CommentGroup) bool { return forOne.MatchString(oneLine(doc)) }

// forbidsSharing reports whether a comment rules out concurrent use, on the type that has a's field, on a's function, or on one of others.
func (in *inference) forbidsSharing(a access, others ...*flow.Func) bool {
	if a.owner != nil {
		if named, ok := types.Unalias(flow.Deref(a.owner)).(*types.Named); ok && in.unshared[named.Obj()] {
			return true
		}
	}
	return slices.ContainsFunc(append([]*flow.Func{a.at.Func}, others...), func(f *flow.Func) bool { return f.Decl != nil && saysForOne(f.Decl.Doc) })
}

// commentExcuses reports whether a comment beside s, or on its function, says that it needs no lock, or keeps it for one phase.
func (in *inference) commentExcuses(s slip) bool {
	return slices.ContainsFunc(commentsOn(in.pass, s.at, 2), func(text string) bool {
		return needsNoLock.MatchString(text) && aboutSharing.MatchString(text) || forSetUp.MatchString(text) || forLater.MatchString(text)
	})
}

// waived reports whether at's line or function is marked as the checklocks tool wants for code that needs no lock.
func waived(pass *analysis.Pass, at flow.Point) bool {
	return slices.ContainsFunc(commentsOn(pass, at, 0), func(text string) bool { return strings.Contains(text, "+checklocksignore") })
}

// commentsOn returns, each on one line, the comment on at's function and those that end on at's line or up to that many lines above.
func commentsOn(pass *analysis.Pass, at flow.Point, above int) []string {
	var texts []string
	own := lineOf(pass, at.Pos())
	for file := range at.Func.Cursor.Enclosing((*ast.File)(nil)) {
		for _, group := range file.Node().(*ast.File).Comments {
			distance := own.number - lineOf(pass, group.End()).number
			if 0 <= distance && distance <= above || at.Func.Decl != nil && group == at.Func.Decl.Doc {
				texts = append(texts, oneLine(group), group.List[len(group.List)-1].Text) // A directive is no part of the text.
			}
		}
	}
	return texts
}
