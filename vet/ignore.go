package vet

import (
	"go/ast"
	"go/token"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// UnusedIgnore reports an ignore comment that silences nothing.
var UnusedIgnore = &analysis.Analyzer{
	Name: "unusedignore",
	Doc: `report a //synchronized:ignore comment that silences nothing

Every check counts, whether or not it is switched on. A comment that names no
check is left alone on a line that locks or waits, since "synchronized test"
reads it too.`,
	Requires: slices.Concat([]*analysis.Analyzer{ignores, flow.Analyzer}, defaults(), Guesses()),
	Run:      runUnusedIgnore,
}

var ignores = &analysis.Analyzer{
	Name:       "ignorecomments",
	Doc:        "read the comments that silence findings",
	ResultType: reflect.TypeFor[[]*ignore](),
	Run:        runIgnores,
}

// An ignore is a comment that silences the findings on one line.
type ignore struct {
	pos      token.Pos
	line     line
	names    []string // its first word, split at commas; they may be the start of a reason
	silenced []atomic.Bool
}

type line struct {
	file   *token.File
	number int
}

func lineOf(pass *analysis.Pass, pos token.Pos) line {
	return line{pass.Fset.File(pos), pass.Fset.PositionFor(pos, false).Line}
}

// checkNames can't be read from the analyzers, which depend on it.
var checkNames = strings.Fields(`relock lockorder heldwait lostsignal unreleased badunlock guarded mostlyguarded
	monitorwait lockidentity lockembedding heldcall maybeguarded`)

var (
	ignoreComment = regexp.MustCompile(`(?i)(?:^/\*|//)\s*synchronized:\s*ignore\b[\s:=]*(\w+(?:\s*,\s*\w+)*)?(\s+by\b)?`)
	comma         = regexp.MustCompile(`\s*,\s*`)
)

func runIgnores(pass *analysis.Pass) (any, error) {
	var found []*ignore
	for _, file := range pass.Files {
		for _, group := range file.Comments {
			for _, c := range group.List {
				if ig := readIgnore(pass, file, c); ig != nil {
					found = append(found, ig)
				}
			}
		}
	}
	return found, nil
}

func readIgnore(pass *analysis.Pass, file *ast.File, c *ast.Comment) *ignore {
	// An indented line of a doc comment is an example.
	if !strings.ContainsAny(c.Text, ":") || strings.HasPrefix(c.Text, "//\t") {
		return nil
	}
	m := ignoreComment.FindStringSubmatch(c.Text)
	if m == nil {
		return nil
	}
	ig := &ignore{pos: c.Pos(), line: lineOf(pass, c.Pos())}
	for _, name := range comma.Split(strings.ToLower(m[1]), -1) {
		// "guarded by the caller" is a reason.
		if !slices.Contains(checkNames, name) || m[2] != "" && name == "guarded" {
			break
		}
		ig.names = append(ig.names, name)
	}
	ig.silenced = make([]atomic.Bool, max(1, len(ig.names)))
	if standsAlone(pass, file, c) {
		ig.line.number++
	}
	return ig
}

// standsAlone reports whether no code is on c's line.
func standsAlone(pass *analysis.Pass, file *ast.File, c *ast.Comment) bool {
	own, alone := lineOf(pass, c.Pos()), true
	ast.Inspect(file, func(n ast.Node) bool {
		switch n.(type) {
		case nil, *ast.CommentGroup:
			return false
		}
		first, last := lineOf(pass, n.Pos()).number, lineOf(pass, n.End()).number
		alone = alone && first != own.number && last != own.number
		return first < own.number && own.number < last
	})
	return alone
}

// silence reports whether a comment silences a finding at pos, and marks that comment as used.
func silence(pass *analysis.Pass, pos token.Pos) bool {
	silenced := false
	for _, ig := range pass.ResultOf[ignores].([]*ignore) {
		i := slices.Index(ig.names, pass.Analyzer.Name)
		if ig.line == lineOf(pass, pos) && (i >= 0 || ig.names == nil) {
			ig.silenced[max(i, 0)].Store(true)
			silenced = true
		}
	}
	return silenced
}

func runUnusedIgnore(pass *analysis.Pass) (any, error) {
	for _, ig := range pass.ResultOf[ignores].([]*ignore) {
		var unused []string
		for i, name := range ig.names {
			if !ig.silenced[i].Load() {
				unused = append(unused, name)
			}
		}
		d := analysis.Diagnostic{Pos: ig.pos}
		switch {
		case unused != nil:
			d.Message = "this comment silences no finding of " + strings.Join(unused, " or ") + "; remove that"
		case ig.names == nil && !ig.silenced[0].Load() && !locksOrWaits(pass, ig.line):
			d.Message = "this comment silences no finding; remove it"
		default:
			continue
		}
		pass.Report(signed(pass, d))
	}
	return nil, nil
}

// locksOrWaits reports whether a report of "synchronized test" can name l.
func locksOrWaits(pass *analysis.Pass, l line) bool {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		if pass.Fset.File(call.Lparen) != l.file || lineOf(pass, call.Lparen) != l {
			continue
		}
		op, ok := p.OpOf(call)
		if ok && op.Verb != flow.Unlock || slices.Contains([]string{"Once.Do", "Cond.Wait", "WaitGroup.Wait"}, p.SyncCall(call)) {
			return true
		}
	}
	return false
}
