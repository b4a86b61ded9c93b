package swap

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"path"
	"slices"
)

// A file is one of the user's, and the edits to it. They leave every line where it was.
type file struct {
	path    string
	text    []byte
	syntax  *ast.File
	lines   *token.File
	edits   []edit
	imports map[string]string // that the edits need, by name
	tail    string            // declarations to add
}

type edit struct {
	from, to token.Pos
	text     string
}

func (f *file) insert(at token.Pos, text string) { f.replace(at, at, text) }

// replace keeps the line breaks of what it replaces, so text must end where one may follow.
func (f *file) replace(from, to token.Pos, text string) {
	breaks := bytes.Count(f.text[f.lines.Offset(from):f.lines.Offset(to)], []byte("\n"))
	f.edits = append(f.edits, edit{from, to, text + string(bytes.Repeat([]byte("\n"), breaks))})
}

// use returns a name for an imported package's member, which none of the user's can hide.
func (f *file) use(pkg, member string) string {
	name := "__synchronized_" + path.Base(pkg)
	if f.imports == nil {
		f.imports = map[string]string{}
	}
	f.imports[name] = pkg
	return name + "." + member
}

// edited returns the new text, or nil if there are no edits.
func (f *file) edited() (text []byte) {
	if len(f.edits) == 0 && f.tail == "" {
		return nil
	}
	// Without this, vet and cover would name the temporary file.
	start := f.lines.Position(f.syntax.Package)
	edits := []edit{{f.syntax.Package, f.syntax.Package, fmt.Sprintf("/*line %s:%d:%d*/", start.Filename, start.Line, max(start.Column, 1))}}
	for _, name := range slices.Sorted(maps.Keys(f.imports)) {
		edits = append(edits, edit{f.syntax.Name.End(), f.syntax.Name.End(), fmt.Sprintf("; import %s %q", name, f.imports[name])})
	}
	edits = append(edits, f.edits...)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	done := 0
	for i, e := range edits {
		text = append(append(text, f.text[done:f.lines.Offset(e.from)]...), e.text...)
		done = f.lines.Offset(e.to)
		if at := f.lines.Position(e.to); i > 0 && at.Column > 0 { // Columns stay too.
			text = fmt.Appendf(text, " /*line :%d:%d*/", at.Line, at.Column)
		}
	}
	return append(append(text, f.text[done:]...), f.tail...)
}
