package flow

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file reads what a function's name and comment say about its locks. A
// loose match is a reason to report less. Only a plain demand is one to report more.

var (
	// Names that say that the caller locks, and that the value is not yet shared.
	trustedName = regexp.MustCompile(`Locked|^(un)?locked[A-Z_]|(^[nN]|[a-z]N)o(ne?)?([Ll]ock|Mutex)([A-Z_]|$)|^[uU]nsafe[A-Z]|(_locked|Unlocked|With(out)?Lock|UnderLock|LockHeld|Unsafe)$`)
	initName    = regexp.MustCompile(`^([iI]nit(ial|iali[sz]e)?([A-Z_]|$)|Unmarshal|GobDecode)`)
	testName    = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)`)

	// A sentence that says that the caller locks, unless it is also one that says the opposite.
	callerLocks = regexp.MustCompile(`(?i)\+checklocks|locks?_required|^\s*requires \w+$|\bheld\b|\bnot (thread|goroutine|concurrency)?[- ]?safe\b|` +
		`\b(must|should|needs?|requir\w+|assum\w+|expect\w*|preconditions?|call\w*|under)\b.*(\bhold|[^bc]lock|mu\b|mutex)`)
	callerDoesNot = regexp.MustCompile(`(?i)\b(without|not (be )?(held|hold\w*))\b`)
)

// trusts reports whether callers of f that we can't see are taken to provide what it needs.
func (p *Package) trusts(f *Func) bool {
	return f.Literal() || p.trustedByName(f) ||
		slices.ContainsFunc(strings.Split(f.doc(), "."), func(s string) bool { return callerLocks.MatchString(s) && !callerDoesNot.MatchString(s) })
}

// trustedByName is trusts for a declaration, leaving its comment aside.
func (p *Package) trustedByName(f *Func) bool {
	name := f.Decl.Name.Name
	if recv := f.Sig.Recv(); recv != nil && slices.Contains([]string{"Len", "Less", "Swap", "Push", "Pop"}, name) {
		// These are for sort and container/heap to call.
		if less, _, _ := types.LookupFieldOrMethod(recv.Type(), true, nil, "Less"); less != nil {
			return true
		}
	}
	return trustedName.MatchString(name) || f.Initializes() || p.isTest(f)
}

// Initializes reports whether f's name says that it works on a value that is not yet shared.
func (f *Func) Initializes() bool { return !f.Literal() && initName.MatchString(f.Decl.Name.Name) }

var (
	setUpName    = regexp.MustCompile(`^((?i:init|setup|start|startup|listen|enable|configure|recover)([A-Z_]|$)|(?i:open|serve|accept|handshake)$)`)
	makerName    = regexp.MustCompile(`^(?i:new|open|create|prepare|build|load|restore)([A-Z_]|$)`)
	tearDownName = regexp.MustCompile(`^(?i:close|stop|shutdown|destroy|dispose|release|free|finish|cleanup|teardown|recycle)([A-Z_]|$)`)
)

// SetsUp reports whether f's name says that it runs before its object is in use.
func (f *Func) SetsUp() bool {
	return !f.Literal() && (f.Initializes() || setUpName.MatchString(f.Decl.Name.Name) || f.Sig.Recv() == nil && f.Makes())
}

// Makes reports whether f's name says that it makes something. A method's own object may be in use meanwhile.
func (f *Func) Makes() bool { return !f.Literal() && makerName.MatchString(f.Decl.Name.Name) }

// TearsDown reports whether f's name says that it runs when its object is no longer in use.
func (f *Func) TearsDown() bool {
	return f.Decl != nil && !f.Spawned() && tearDownName.MatchString(f.Decl.Name.Name)
}

// isTest reports whether f is one that go test runs.
func (p *Package) isTest(f *Func) bool {
	return !f.Literal() && f.InTest && testName.MatchString(f.Decl.Name.Name)
}

var (
	demandingName = regexp.MustCompile(`[a-z0-9](R?Locked|_locked|UnderLock|LockHeld)$|^locked[A-Z]`)
	stateName     = regexp.MustCompile(`^(?i:is|was|set|get|mark)Locked$`)
	demand        = regexp.MustCompile(`(?i)\+checklocks(read)?:|` +
		`(lock|mutex|mu|mtx)\w* (must|should|needs to|has to|is (assumed|expected|required) to) (already )?be (held|locked|acquired|taken)|` +
		`\b(must|should|needs? to|expected to|required to) (already )?(hold|be holding|have locked)\b|` +
		`\b(call\w*|invoked?) (only )?(with|while|when|under) .*\b(held|holding|locked)\b|` +
		`\b(assum|requir|expect|precondition)\w*\b.*\b(held|holds|locked)\b`)
	hedged = regexp.MustCompile(`(?i)\b(not|no|never|without|if|unless|or|either|except|may|can|return\w*)\b|n't`)
)

// Demands reports whether f's name or comment asks its callers to hold a lock.
// words are those of the sentence that does, among which the lock may be named.
func (f *Func) Demands() (words []string, ok bool) {
	if f.Literal() {
		return nil, false
	}
	for sentence := range strings.SplitSeq(f.doc(), ".") {
		if !mayDemand(sentence) {
			continue
		}
		if callerDoesNot.MatchString(sentence) {
			return nil, false
		}
		if demand.MatchString(sentence) {
			words = strings.FieldsFunc(sentence, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
			return words, !hedged.MatchString(sentence)
		}
	}
	return nil, demandingName.MatchString(f.Decl.Name.Name) && !stateName.MatchString(f.Decl.Name.Name)
}

// mayDemand reports whether sentence has one of the words that every demand has.
// Most sentences have none, and this test costs far less than the patterns do.
func mayDemand(sentence string) bool {
	lower := strings.ToLower(sentence)
	return slices.ContainsFunc([]string{"lock", "held", "hold", "mu", "mtx"}, func(word string) bool { return strings.Contains(lower, word) })
}

var (
	acquirerName = regexp.MustCompile(`(^r?lock|Lock|^acquire|Acquire|^enter|Enter)([A-Z_]|$)`)
	acquirerDoc  = regexp.MustCompile(`(?i)\+checklocksacquire|\block_function\(|\b(return\w*|succe\w+|afterwards)\b[^.]*\b(held|hold\w*|locked)\b|` +
		`\b(held|locked)\b[^.]*\b(return\w*|succe\w+|afterwards)\b|\bcallers?\b[^.]*(unlock|release)|\b(leaves?|keeps?|remains?|stays?)\b[^.]*\b(held|locked)\b`)
)

// saysHandsOver reports whether f's name or comment says that it returns with a lock held.
func (f *Func) saysHandsOver() bool {
	return !f.Literal() && (acquirerName.MatchString(f.Decl.Name.Name) || acquirerDoc.MatchString(f.doc()))
}

// doc returns a declaration's comment on one line. A dot inside a name is
// replaced, so that each remaining one ends a sentence.
func (f *Func) doc() string {
	return innerDot.ReplaceAllString(strings.Join(strings.Fields(f.Decl.Doc.Text()), " "), "_$1")
}

var innerDot = regexp.MustCompile(`\.(\w)`)
