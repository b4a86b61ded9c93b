package synchronized

import (
	"embed"

	"github.com/go-synchronized/synchronized/internal/source"
)

// The synchronized command carries the library's source, which only this
// directory can embed. The linker leaves it out of every other program.
//
//go:embed *.go debughttp internal queued sync
var sourceFiles embed.FS

type sourceHolder struct{}

func (sourceHolder) Files() embed.FS { return sourceFiles }

func init() { source.Offer[sourceHolder]() }
