package report

import "github.com/go-synchronized/synchronized/internal/sys"

// Deadlocks and Stalls count the process's reports of those kinds, whoever handles them.
var Deadlocks, Stalls sys.Uint64

func (r *Report) count() {
	switch r.Kind {
	case Deadlock:
		Deadlocks.Add(1)
	case Stall:
		Stalls.Add(1)
	}
}
