package findings

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
)

// A Source reads the lines that findings name. The zero value is ready for use.
type Source struct{ files map[string]*File }

// A File is a source file. If it can't be read or parsed, it has what could be.
type File struct {
	Syntax    *ast.File
	Positions *token.FileSet
	lines     []string
}

// File returns the file at path. A line directive may name any file, so it
// needn't exist or be Go.
func (s *Source) File(path string) *File {
	if s.files[path] == nil {
		if s.files == nil {
			s.files = map[string]*File{}
		}
		text, _ := os.ReadFile(path)
		positions := token.NewFileSet()
		syntax, _ := parser.ParseFile(positions, "", string(text), parser.SkipObjectResolution)
		s.files[path] = &File{syntax, positions, strings.Split(string(text), "\n")}
	}
	return s.files[path]
}

// ID is made of the kind of finding, and of the code at each site with its package
// and the function that it is in. So it outlives edits elsewhere, and is the same
// in any checkout. Users' baselines hold these ids, so the recipe must not change.
func (s *Source) ID(kind string, sites []Site) string {
	var parts []string
	for _, site := range sites {
		file := s.File(site.File)
		code, _ := file.Line(site.Line)
		within := file.enclosing(site.Line)
		if len(code) == 0 {
			within = site.Function
		}
		parts = append(parts, fmt.Sprint(site.Package, " ", within, code))
	}
	slices.Sort(parts)
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, kind, slices.Compact(parts))))
}

// Text returns a line without the space around it.
func (f *File) Text(line int) string {
	if line < 1 || line > len(f.lines) {
		return ""
	}
	return strings.TrimSpace(f.lines[line-1])
}

// Line returns the tokens and the comments on a line.
func (f *File) Line(line int) (code, comments []string) {
	if line < 1 || line > len(f.lines) {
		return nil, nil
	}
	var words scanner.Scanner
	words.Init(token.NewFileSet().AddFile("", -1, len(f.lines[line-1])), []byte(f.lines[line-1]), nil, scanner.ScanComments)
	for _, tok, text := words.Scan(); tok != token.EOF; _, tok, text = words.Scan() {
		if tok == token.COMMENT {
			comments = append(comments, text)
		} else if tok != token.SEMICOLON {
			code = append(code, tok.String(), text)
		}
	}
	return code, comments
}

// enclosing names the function that a line is in. The name in a stack trace
// won't do: a function literal's depends on the others, and on what was inlined.
func (f *File) enclosing(line int) string {
	for _, decl := range f.Syntax.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || line < f.Positions.Position(fn.Pos()).Line || line > f.Positions.Position(fn.End()).Line {
			continue
		}
		if fn.Recv.NumFields() == 1 {
			return types.ExprString(fn.Recv.List[0].Type) + "." + fn.Name.Name
		}
		return fn.Name.Name
	}
	return ""
}
