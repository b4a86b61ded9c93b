package main

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/swap"
	"github.com/go-synchronized/synchronized/internal/graft/relay"
)

// sourceLines reads the lines that reports name.
type sourceLines struct {
	plan  swap.Plan
	files map[string]sourceFile
}

type sourceFile struct {
	lines     []string
	syntax    *ast.File
	positions *token.FileSet
}

// at returns the code and the comments on a line, or nothing if it can't be read.
func (s sourceLines) at(file string, line int) (code, comments []string) {
	if _, ok := s.files[file]; !ok {
		// A line directive may name any file, so it needn't exist or be Go.
		_, path := s.plan.Locate(file)
		text, _ := os.ReadFile(path)
		positions := token.NewFileSet()
		syntax, _ := parser.ParseFile(positions, "", string(text), parser.SkipObjectResolution)
		s.files[file] = sourceFile{strings.Split(string(text), "\n"), syntax, positions}
	}
	lines := s.files[file].lines
	if line < 1 || line > len(lines) {
		return nil, nil
	}
	var words scanner.Scanner
	words.Init(token.NewFileSet().AddFile("", -1, len(lines[line-1])), []byte(lines[line-1]), nil, scanner.ScanComments)
	for _, tok, text := words.Scan(); tok != token.EOF; _, tok, text = words.Scan() {
		if tok == token.COMMENT {
			comments = append(comments, text)
		} else if tok != token.SEMICOLON {
			code = append(code, tok.String(), text)
		}
	}
	return code, comments
}

var ignoreComment = regexp.MustCompile(`(?i)(^/\*|//)\s*synchronized:\s*ignore\b`)

// ignores reports whether a comment on the site's line, or alone above it, accepts it.
func (s sourceLines) ignores(site relay.Site) bool {
	_, comments := s.at(site.File, site.Line)
	if code, above := s.at(site.File, site.Line-1); len(code) == 0 {
		comments = append(comments, above...)
	}
	return slices.ContainsFunc(comments, ignoreComment.MatchString)
}

// id is made of the sort, and of the code at each site with its package and the
// declaration that it is in. So it outlives edits elsewhere, and is the same in any checkout.
func (s sourceLines) id(f *relay.Finding) string {
	var sites []string
	for _, site := range f.Sites {
		code, _ := s.at(site.File, site.Line)
		pkg, _ := s.plan.Locate(site.File)
		within := s.files[site.File].enclosing(site.Line)
		if len(code) == 0 {
			within = site.Function
		}
		sites = append(sites, fmt.Sprint(pkg, " ", within, code))
	}
	slices.Sort(sites)
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, sortOf(f).noun, slices.Compact(sites))))
}

// enclosing names the function that a line is in. The name in a stack trace
// won't do: a function literal's depends on the others, and on what was inlined.
func (f sourceFile) enclosing(line int) string {
	for _, decl := range f.syntax.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || line < f.positions.Position(fn.Pos()).Line || line > f.positions.Position(fn.End()).Line {
			continue
		}
		if fn.Recv.NumFields() == 1 {
			return types.ExprString(fn.Recv.List[0].Type) + "." + fn.Name.Name
		}
		return fn.Name.Name
	}
	return ""
}
