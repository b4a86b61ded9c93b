package synchronized_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-synchronized/synchronized"
)

func ExampleSetDiagnostics() {
	defer synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true})()
	defer synchronized.OnReport(func(r synchronized.Report) {
		fmt.Println(r.Kind)
		for _, p := range r.Parties {
			fmt.Println("held", p.Holds, "and asked for", p.Wants)
		}
	})()

	// Nothing hangs here, but two goroutines could.
	var accounts synchronized.Keyed[string]
	accounts.SetClass(synchronized.NewClass("", synchronized.ClassOptions{ShowKeys: true}))
	accounts.Do("ann", func() { accounts.Do("bob", func() {}) })
	accounts.Do("bob", func() { accounts.Do("ann", func() {}) })
	// Output:
	// lock order
	// held Keyed key "bob" and asked for Keyed key "ann"
	// held Keyed key "ann" and asked for Keyed key "bob"
}

func ExampleOnReport() {
	defer synchronized.OnReport(func(r synchronized.Report) {
		title, _, _ := strings.Cut(r.String(), "\n")
		fmt.Println(title)
	})()

	var count synchronized.Guarded[int]
	count.Do(func(*int) {
		_ = count.DoContext(context.Background(), func(*int) error { return nil })
	})
	// Output: synchronized: deadlock
}

func ExampleDump() {
	defer synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true})()

	var files synchronized.Keyed[string]
	files.SetClass(synchronized.NewClass("files", synchronized.ClassOptions{ShowKeys: true}))
	var dump strings.Builder
	files.Do("index.db", func() { _ = synchronized.Dump(&dump) })

	for line := range strings.Lines(dump.String()) {
		if strings.HasPrefix(line, `Keyed key "index.db"`) {
			fmt.Print(line)
		}
	}
	// Output: Keyed key "index.db" (class "files"): 1 known holder, 0 entering, 0 waiting to be notified
}
