package synchronized

import (
	"embed"

	"github.com/go-synchronized/synchronized/internal/source"
)

// The synchronized command carries the library's source, which only this
// directory can embed. The patterns spell "not _test.go".
//
//go:embed *[^t].go *[^s]t.go sync/*[^t].go queued/*[^t].go debughttp/*[^t].go debughttp/*.html
//go:embed internal/*/*[^t].go internal/*/*[^s]t.go internal/*/*[^e]st.go internal/*/*.s
//go:embed internal/graft/*/*[^t].go internal/graft/*/*.s internal/diag/*/*[^t].go internal/diag/*/*[^s]t.go internal/diag/*/*.s
var sourceFiles embed.FS

// The linker keeps an unexported method only if a call through an interface has
// its very signature. So the files stay out of any program that has no
// Keyed[source.Key], even one that finds methods by reflection.
func (*Keyed[K]) sourceFiles(K) embed.FS { return sourceFiles }

func init() {
	source.Files = func(keyed any) embed.FS {
		return keyed.(interface{ sourceFiles(source.Key) embed.FS }).sourceFiles(source.Key{})
	}
}
