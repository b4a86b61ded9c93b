package synchronized

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/go-synchronized/synchronized/internal/names"
)

// A ReportKind says what a [Report] is about.
type ReportKind int

// The kinds of report.
const (
	// NilObject is a call that locked nothing because its object was nil.
	NilObject ReportKind = iota + 5
)

// A Report tells of a fault in how a program uses its locks.
type Report struct {
	Kind ReportKind
	text string
}

// String returns the whole text of the report.
func (r Report) String() string { return r.text }

var handler atomic.Pointer[func(Report)]

// OnReport sends reports to f, in place of standard error, until restore is
// called.
func OnReport(f func(Report)) (restore func()) {
	old := handler.Swap(&f)
	return func() { handler.Store(old) }
}

var nilSites sync.Map

func reportNil() {
	site := names.Caller()
	if _, seen := nilSites.LoadOrStore(site, true); seen {
		return
	}
	r := Report{NilObject, fmt.Sprintf("synchronized: nil object\nThis call locked nothing.\n\t%s:%d\n", site.File, site.Line)}
	if f := handler.Load(); f != nil && *f != nil {
		(*f)(r)
	} else {
		fmt.Fprint(os.Stderr, r)
	}
}
