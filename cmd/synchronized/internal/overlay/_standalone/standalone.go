// Package standalone makes a program judge its own log, and print the reports, when the
// command is not there to read it.
package standalone

import (
	"cmp"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/internal/settings"
	"os"
	"runtime"
)

func init() {
	stderr := os.Stderr
	stall := cmp.Or(settings.Env.StallAfter, judge.DefaultStall)
	declared := func(line judge.Frame, method string) []judge.Declaration {
		return declarations[judge.CallKey(line.Package(), line.File, line.Line, method)]
	}
	process := judge.New(stall, declared, func(r *judge.Report) {
		if !r.Repeat {
			stderr.WriteString(r.String() + "\n")
		}
	})
	runtime.SynchronizedRead(int64(stall), func(piece []byte) {
		if err := process.Read(piece); err != nil {
			panic(err) // The writer and the reader were built together.
		}
	})
}
