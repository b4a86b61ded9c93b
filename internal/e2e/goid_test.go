package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// The stand-in gives every goroutine one id, which would let them all in.
func TestFallbackWrongGoroutineID(t *testing.T) {
	const goid = "github.com/petermattis/goid"
	root := checkout(t)
	p := place{t, t.TempDir(), root.env}
	p.add("goid", "goid")
	p.write("goid/go.mod", "module "+goid+"\n")
	p.write("go.mod", root.read("go.mod"))
	p.write("go.sum", root.read("go.sum"))
	p.run("go", "mod", "edit", "-replace="+goid+"="+filepath.Join(p.dir, "goid"))

	tests := []string{
		"TestA7_OneLockGuardsItsData",
		"TestB1_HolderReenters",
		"TestB2_OnlyTheHolderReleasesWaitsOrNotifies",
		"TestB6_PingPong",
		"TestE3_WriterDowngrades",
		"TestF_BulkRebiasAndBulkRevoke",
		"TestStressRevocation",
	}
	output := root.run("go", "test", "-modfile="+filepath.Join(p.dir, "go.mod"), "-vet=off", "-short", "-v",
		"-run=^("+strings.Join(tests, "|")+")$", "./internal/conformance")
	wantInOutput(t, output, "the broken goid is in use")
	for _, test := range tests {
		wantInOutput(t, output, "--- PASS: "+test+" ")
	}
}
