package flow

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// This file reads what a function's name and comment say about its locks. That
// is guesswork, so it is only ever a reason to report less.

var (
	// A name that says that the caller locks, or that the value is not yet shared.
	trustedName = regexp.MustCompile(`Locked|^locked[A-Z_]|(_locked|Unlocked|No[Ll]ock|UnderLock|LockHeld|Unsafe)$|` +
		`^([iI]nit(ial|ialize)?([A-Z_]|$)|Unmarshal|GobDecode)`)
	testName = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)`)

	// A sentence that says that the caller locks, unless it is also one that says the opposite.
	callerLocks = regexp.MustCompile(`(?i)\+checklocks|\bheld\b|\bnot (thread|goroutine|concurrency)?[- ]?safe\b|` +
		`\b(must|should|needs?|requir\w+|assum\w+|expect\w*|preconditions?|call\w*|under)\b.*(\bhold|[^bc]lock|mu\b|mutex)`)
	callerDoesNot = regexp.MustCompile(`(?i)\b(without|not (be )?(held|hold\w*))\b`)
)

// trusted reports whether callers of f that we can't see are taken to provide what it needs.
func (p *Package) trusted(f *Func) bool {
	if f.literal() {
		return true
	}
	name := f.Decl.Name.Name
	if recv := f.Sig.Recv(); recv != nil && slices.Contains([]string{"Len", "Less", "Swap", "Push", "Pop"}, name) {
		// These are for sort and container/heap to call.
		if less, _, _ := types.LookupFieldOrMethod(recv.Type(), true, nil, "Less"); less != nil {
			return true
		}
	}
	return trustedName.MatchString(name) ||
		slices.ContainsFunc(strings.Split(f.doc(), "."), func(s string) bool { return callerLocks.MatchString(s) && !callerDoesNot.MatchString(s) }) ||
		p.IsTest(f)
}

// IsTest reports whether f is one that go test runs.
func (p *Package) IsTest(f *Func) bool {
	return !f.literal() && testName.MatchString(f.Decl.Name.Name) && strings.HasSuffix(p.pass.Fset.File(f.Decl.Pos()).Name(), "_test.go")
}

var (
	acquirerName = regexp.MustCompile(`(^r?lock|Lock|^acquire|Acquire|^enter|Enter)([A-Z_]|$)`)
	acquirerDoc  = regexp.MustCompile(`(?i)\+checklocksacquire|\b(return\w*|succe\w+|afterwards)\b[^.]*\b(held|hold\w*|locked)\b|` +
		`\b(held|locked)\b[^.]*\b(return\w*|succe\w+|afterwards)\b|\bcallers?\b[^.]*(unlock|release)|\b(leaves?|keeps?|remains?|stays?)\b[^.]*\b(held|locked)\b`)
)

// saysHandsOver reports whether f's name or comment says that it returns with a lock held.
func (f *Func) saysHandsOver() bool {
	return !f.literal() && (acquirerName.MatchString(f.Decl.Name.Name) || acquirerDoc.MatchString(f.doc()))
}

// doc returns a declaration's comment on one line. A dot inside a name is
// replaced, so that each remaining one ends a sentence.
func (f *Func) doc() string {
	return innerDot.ReplaceAllString(strings.Join(strings.Fields(f.Decl.Doc.Text()), " "), "_$1")
}

var innerDot = regexp.MustCompile(`\.(\w)`)
