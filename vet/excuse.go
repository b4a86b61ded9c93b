package vet

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file has the reasons for which a use without the lock may be right.

var (
	aboutSharing = regexp.MustCompile(`(?i)lock|mutex|protect|guard|\brac[ey]|safe|immutable|goroutine|thread|synchroni|concurren`)
	forSetUp     = regexp.MustCompile(`(?i)\b(called|set|used) (only )?(before|prior to)\b`)

	// A package that supports tests is left out as test files are, since a test can know that it is alone.
	supportsTests = regexp.MustCompile(`^(test|mock|fake)|(testing|testutils?|mocks?)$`)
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

// excused reports whether the code around s shows that it is meant to hold nothing.
func (in *inference) excused(s slip) bool {
	if !s.gap.Goroutine && (in.Deliberate(s.at) || s.gap.Start.SetsUp() || s.at.Func.SetsUp() || s.at.Func.TearsDown() && in.HasStopped(s.at)) {
		return true
	}
	if in.HasJoined(s.at) {
		return true
	}
	own := lineOf(in.pass, s.expr.Pos())
	for file := range s.at.Func.Cursor.Enclosing((*ast.File)(nil)) {
		for _, group := range file.Node().(*ast.File).Comments {
			distance := own.number - lineOf(in.pass, group.End()).number
			if (distance < 0 || distance > 2) && (s.at.Func.Decl == nil || group != s.at.Func.Decl.Doc) {
				continue
			}
			text := strings.Join(strings.Fields(group.Text()), " ")
			if needsNoLock.MatchString(text) && aboutSharing.MatchString(text) || forSetUp.MatchString(text) {
				return true
			}
		}
	}
	return false
}

// justTested reports whether s is in a branch that has found, under the lock, that the value has been set.
func (in *inference) justTested(s slip, h *habit) bool {
	c, _ := s.at.Func.Cursor.FindNode(s.expr)
	for branch := range c.Enclosing((*ast.IfStmt)(nil)) {
		cond := branch.Node().(*ast.IfStmt).Cond
		if s.use != write && slices.ContainsFunc(h.with, func(a access) bool { return cond.Pos() <= a.expr.Pos() && a.expr.End() <= cond.End() }) {
			return true
		}
	}
	return false
}

// leftToCallers reports whether s is reached from a method of a type that exports h's lock and never takes it itself.
func (in *inference) leftToCallers(s slip, h *habit) bool {
	recv := s.gap.Start.Sig.Recv()
	return h.lock.Exported() && declares(recv, h.lock) &&
		!slices.ContainsFunc(in.Funcs, func(f *flow.Func) bool { return declares(f.Sig.Recv(), h.lock) && f.Takes(h.lock) })
}

// readsOwnWrites reports whether s is a read in an unexported function whose own callees make all
// the writes. Such a function is usually run by one goroutine at a time, and locks only for other readers.
func (in *inference) readsOwnWrites(s slip, writes []access) bool {
	reader := s.at.Func.Decl
	return s.use != write && reader != nil && !reader.Name.IsExported() && !slices.ContainsFunc(writes, func(w access) bool {
		return w.at.Func.Decl == reader || !calledOnlyBy(w.at.Func, reader, maxOwnCalls)
	})
}

// maxOwnCalls is how many calls below a function a write still counts as its own.
const maxOwnCalls = 3

// calledOnlyBy reports whether every way to f is a chain of at most so many plain calls from caller.
func calledOnlyBy(f *flow.Func, caller *ast.FuncDecl, calls int) bool {
	if f.Cursor.Node() == ast.Node(caller) {
		return true
	}
	return calls > 0 && len(f.Calls()) > 0 && !ast.IsExported(nameOf(f)) && !slices.ContainsFunc(f.Calls(), func(c flow.Call) bool {
		return c.Async || !calledOnlyBy(c.Func, caller, calls-1)
	})
}

// overlap reports whether s and the write w can be under way at once, on two goroutines.
func (in *inference) overlap(s slip, w access) bool {
	reader := s.gap.Start
	if in.HasWaited(w.at) && s.gap.Goroutine || in.HasStopped(w.at) && w.at.Func.TearsDown() && s.gap.Goroutine {
		return false
	}
	// What starts a goroutine has set things up for it.
	var starters []*flow.Func
	for _, call := range reader.Calls() {
		if call.Async {
			starters = append(append(starters, call.Func), in.entriesOf(call.Func)...)
		}
	}
	if slices.Contains(starters, w.at.Func) {
		return false
	}
	return slices.ContainsFunc(in.entriesOf(w.at.Func), func(writer *flow.Func) bool {
		if slices.Contains(in.entriesOf(reader), writer) && len(in.entriesOf(reader)) == 1 {
			// A goroutine may read what only it writes. But a method that locks for its write expects company.
			return w.at.Func == s.at.Func && in.Public(writer) && !w.at.Loops() && !streams(writer)
		}
		return !slices.Contains(starters, writer)
	})
}

func (in *inference) entriesOf(f *flow.Func) []*flow.Func {
	entries, ok := in.entries[f]
	if !ok {
		entries = in.Entries(f)
		in.entries[f] = entries
	}
	return entries
}

func nameOf(f *flow.Func) string {
	if f.Literal() {
		return ""
	}
	return f.Decl.Name.Name
}
