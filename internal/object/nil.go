package object

import (
	"runtime"
	"sync"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

var nilSites sync.Map // of runtime.Frame

func reportNil() {
	p := report.PartyOf(sys.Self())
	var site runtime.Frame // A go statement that names one of our functions has none.
	if p.Stack = stack.Here().Frames(); len(p.Stack) > 0 {
		site = p.Stack[0]
	}
	if _, seen := nilSites.LoadOrStore(site, true); !seen {
		(&report.Report{
			Kind:    report.NilObject,
			Cause:   "This call locked nothing, because its object is nil. It is reported only once.",
			Parties: []report.Party{p},
		}).Deliver()
	}
}
