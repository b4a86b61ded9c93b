package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// annotations reads the comments that name a field's lock. It is an analyzer of
// its own so that this is all that a dependency costs.
var annotations = &analysis.Analyzer{
	Name:       "guardedby",
	Doc:        "read the comments that say which lock guards a field",
	FactTypes:  []analysis.Fact{new(guardFact)},
	ResultType: reflect.TypeFor[*guards](),
	Run:        runAnnotations,
}

type guards struct {
	of       map[*types.Var][]guard
	excused  map[*types.Var]bool // a comment says that it needs no lock, or needs one only at times
	imported map[*types.Var]*guardFact
	unknown  map[token.Pos]string // +checklocks names that lead nowhere
}

// A guard is the way to a field's lock.
type guard struct {
	name   string       // as the comment has it
	fields []*types.Var // from the struct that declares the field, unless one of these is set:
	global *types.Var   // they start at this variable
	loose  bool         // the comment has one of the wordings that people use loosely
	anyOne bool         // they start at some value of another type
}

// A guardFact has the names of an exported field's guards, for other packages.
type guardFact struct{ Names []string }

func (*guardFact) AFact()           {}
func (f *guardFact) String() string { return "guarded by " + strings.Join(f.Names, ", ") }

func runAnnotations(pass *analysis.Pass) (any, error) {
	g := &guards{map[*types.Var][]guard{}, map[*types.Var]bool{}, map[*types.Var]*guardFact{}, map[token.Pos]string{}}
	for _, f := range pass.AllObjectFacts() {
		g.imported[f.Object.(*types.Var)] = f.Fact.(*guardFact)
	}
	for _, file := range pass.Files {
		owners := map[ast.Node]types.Type{}
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.TypeSpec:
				owners[n.Type] = pass.TypesInfo.Defs[n.Name].Type()
			case *ast.StructType:
				if owners[n] == nil {
					owners[n] = pass.TypesInfo.TypeOf(n)
				}
				g.read(pass, n, owners[n])
			}
		}
	}
	return g, nil
}

func (g *guards) read(pass *analysis.Pass, syntax *ast.StructType, owner types.Type) {
	fields := slices.Collect(owner.Underlying().(*types.Struct).Fields())
	line := func(pos token.Pos) int { return pass.Fset.PositionFor(pos, false).Line }
	var heading string // a comment that covers the fields up to the next gap
	var excuse bool    // the last comment since a gap excuses its fields
	claims := claimsOf(pass, syntax)
	for i, decl := range syntax.Fields.List {
		doc := decl.Doc.Text()
		if doc != "" || i > 0 && line(decl.Pos()) > line(syntax.Fields.List[i-1].End())+1 {
			excuse = needsNoLock.MatchString(strings.Join(strings.Fields(doc), " "))
		}
		if i > 0 && line(decl.Pos()) <= line(syntax.Fields.List[i-1].End())+1 {
			doc = heading
		} else if plural.MatchString(doc) {
			heading = doc
		} else {
			heading = ""
		}
		n := max(1, len(decl.Names))
		declared := fields[:n]
		fields = fields[n:]
		if synchronizesItself(declared[0].Type()) {
			continue
		}
		comments := decl.Comment.Text() + " . " + doc
		names, formal := guardNames(comments)
		loose := !formal && !strictWording.MatchString(comments)
		for _, field := range declared {
			if excuse || needsNoLock.MatchString(decl.Comment.Text()) {
				g.excused[field] = true
			}
			// What a field's own comment says about locking comes before what a lock's does.
			if lock, ok := claims[field.Name()]; ok && names == nil && !aboutLocks.MatchString(comments+decl.Doc.Text()) {
				g.add(pass, owner, field, []string{lock}, true)
				continue
			}
			unknown := g.add(pass, owner, field, names, loose)
			if formal && unknown != "" {
				g.unknown[decl.Pos()] = unknown
			}
		}
	}
}

// add records that the locks of those names guard field. It returns a name that leads nowhere, if any does.
func (g *guards) add(pass *analysis.Pass, owner types.Type, field *types.Var, names []string, loose bool) (unknown string) {
	var exported []string
	for _, name := range names {
		switch guard, ok := findGuard(pass.Pkg, owner, name); {
		case !ok:
			unknown = name
		case guard.isLock():
			guard.loose = loose
			g.of[field] = append(g.of[field], guard)
			if !loose && guard.global == nil && !guard.anyOne && !slices.ContainsFunc(guard.fields, func(f *types.Var) bool { return !f.Exported() }) {
				exported = append(exported, guard.path())
			}
		}
	}
	if field.Exported() && exported != nil {
		pass.ExportObjectFact(field, &guardFact{exported})
	}
	return unknown
}

// synchronizesItself reports whether a field of type t is safe to use with no lock.
func synchronizesItself(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return flow.IsLock(t) || ok && named.Obj().Pkg() != nil && slices.Contains([]string{"sync", "sync/atomic"}, named.Obj().Pkg().Path())
}

const dotted = `([\pL_][\pL\d_]*(?:\.[\pL_][\pL\d_]*)*)`

var (
	checklocks    = regexp.MustCompile(`(?i)\+checklocks:\s*` + dotted)
	guardedBy     = regexp.MustCompile("(?i)\\b(?:(?:guarded|protected)[ -]by:? (?:the )?|(?:absl_)?guarded_by ?\\( ?)[`'\"\\[]?" + dotted)
	strictWording = regexp.MustCompile(`(?i)guarded[\s_-]+by`)
	// Words that make "guarded by" less than the whole story: in its sentence, or anywhere in the comment.
	qualified   = regexp.MustCompile(`(?i)\b(not|never|also|no longer|writes?|writing|written|modif\w+|mutat\w+|updates|when|while|if|unless|until|after|before|once|or|either|but)\b|n't|by \S+ and |by this \w`)
	excepted    = regexp.MustCompile(`(?i)\b(without|except|atomic\w*|immutable|read-only|owned by)\b|\+checkatomic|\+checklocksignore`)
	needsNoLock = regexp.MustCompile(`(?i)\bonly (be |ever )?(accessed|used|modified|written|set|read|touched|updated)|(accessed|used|modified|written|updated) only|owned by|` +
		`immutable|read-?only|set once|never (change|modif)|\bno (need|lock)|without (a |the |holding |any )*(lock|mutex)|(not|n't) (need|require)|` +
		`not (guarded|protected)|lock-?free|\bsafe to|\b(racy|benign)\b|(single|same|one) (goroutine|thread)`)
	plural    = regexp.MustCompile(`(?i)\b(fields|following|below)\b[^.]*(guarded|protected) by|(guarded|protected) by \S+:\s*$`)
	clauseEnd = regexp.MustCompile(`[.;] `)
	// "Its entries are guarded by mu" is not about the field, but "number of entries, guarded by mu" is.
	contents    = regexp.MustCompile(`(?i)\b(elements?|entries|contents?|values)\b`)
	description = regexp.MustCompile(`(?i)^.*(, ?|\(| - )(guarded|protected)`)
)

// guardNames returns the locks that a field's comments name, and whether they do so with +checklocks.
func guardNames(comments string) (names []string, formal bool) {
	text := strings.Join(strings.Fields(comments), " ")
	for _, m := range checklocks.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	if names != nil {
		if strings.Contains(text, "+checkatomic") {
			return nil, true
		}
		return names, true
	}
	if excepted.MatchString(text) {
		return nil, false
	}
	for _, clause := range clauseEnd.Split(text, -1) {
		if m := guardedBy.FindStringSubmatch(clause); m != nil && !qualified.MatchString(clause) &&
			!contents.MatchString(description.ReplaceAllString(clause, "")) {
			return m[1:], false
		}
	}
	return nil, false
}

// findGuard looks up name, from the comment on a field of owner.
func findGuard(pkg *types.Package, owner types.Type, name string) (guard, bool) {
	g := guard{name: name}
	first, rest, _ := strings.Cut(name, ".")
	var ok bool
	g.fields, ok = lookup(pkg, owner, name)
	if ok {
		return g, true
	}
	if first == "this" || isReceiverName(owner, first) {
		g.fields, ok = lookup(pkg, owner, rest)
		if rest == "" && len(g.fields) == 0 {
			g.fields = flow.LockedPart(types.NewPointer(owner))
		}
		return g, ok
	}
	switch obj := pkg.Scope().Lookup(first).(type) {
	case *types.Var:
		g.global = obj
		g.fields, ok = lookup(pkg, obj.Type(), rest)
	case *types.TypeName:
		g.anyOne = obj.Type() != owner
		g.fields, ok = lookup(pkg, obj.Type(), rest)
		ok = ok && rest != ""
	}
	return g, ok
}

// lookup follows a dotted path of fields from t. If it ends at a value that
// embeds a lock, it goes on to that.
func lookup(pkg *types.Package, t types.Type, path string) ([]*types.Var, bool) {
	var fields []*types.Var
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		obj, index, _ := types.LookupFieldOrMethod(t, true, pkg, name)
		if _, ok := obj.(*types.Var); !ok {
			return nil, false
		}
		fields, t = append(fields, flow.Fields(t, index)...), obj.Type()
	}
	obj, index, _ := types.LookupFieldOrMethod(t, true, pkg, "Lock")
	if m, ok := obj.(*types.Func); ok && flow.IsLock(m.Signature().Recv().Type()) {
		fields = append(fields, flow.Fields(t, index[:len(index)-1])...)
	}
	return fields, true
}

func isReceiverName(t types.Type, name string) bool {
	named, ok := t.(*types.Named)
	return ok && slices.ContainsFunc(slices.Collect(named.Methods()), func(m *types.Func) bool {
		return m.Signature().Recv().Name() == name
	})
}

// isLock reports whether g leads to a lock that we know, or is "this" for an object's own monitor.
func (g guard) isLock() bool {
	if g.name == "this" {
		return true
	}
	if n := len(g.fields); n > 0 {
		return flow.IsLock(g.fields[n-1].Type())
	}
	return g.global != nil && flow.IsLock(g.global.Type())
}

func (g guard) path() string {
	var names []string
	for _, f := range g.fields {
		names = append(names, f.Name())
	}
	return strings.Join(names, ".")
}

// guarding returns the guards of the field that sel selects.
func (g *guards) guarding(sel *types.Selection) []guard {
	field := sel.Obj().(*types.Var).Origin()
	fact := g.imported[field]
	if fact == nil {
		return g.of[field]
	}
	var found []guard
	for _, name := range fact.Names {
		if fields, ok := lookup(field.Pkg(), declarer(sel), name); ok {
			found = append(found, guard{name: name, fields: fields})
		}
	}
	return found
}

// declarer returns the struct that declares the field that sel selects, or a pointer to it.
func declarer(sel *types.Selection) types.Type {
	if path := flow.Fields(sel.Recv(), sel.Index()); len(path) > 1 {
		return path[len(path)-2].Type()
	}
	return sel.Recv()
}
