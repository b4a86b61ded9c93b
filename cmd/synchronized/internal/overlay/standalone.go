package overlay

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/internal/diag/order"
	"github.com/go-synchronized/synchronized/internal/settings"
)

// ImportJudge returns a file for package name, with which a program judges itself.
func ImportJudge(name string) []byte {
	return fmt.Appendf(nil, "package %s\n\nimport _ %q\n", name, homes["standalone"])
}

// AddJudge adds what a program needs to judge itself, and has each test binary import it.
// The declarations are by [judge.CallKey].
func (f Files) AddJudge(declarations map[string][]judge.Declaration) error {
	table := fmt.Appendf(nil, "package standalone\n\nimport judge %q\n\nvar declarations = map[string][]judge.Declaration{\n", homes["judge"])
	for _, key := range slices.Sorted(maps.Keys(declarations)) {
		table = fmt.Appendf(table, "\t%q: %#v,\n", key, declarations[key])
	}
	f[homes["standalone"]+"/declarations.go"] = append(table, "}\n"...)
	f["testing/internal/testdeps/syn_judge.go"] = ImportJudge("testdeps")
	return errors.Join(
		f.addAll(layers, "_standalone", homes["standalone"]),
		f.addAll(judge.Source, ".", homes["judge"]),
		f.addAll(order.Source, ".", homes["order"]),
		f.addAll(settings.Source, ".", homes["settings"]),
	)
}
