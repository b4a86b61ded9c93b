package relay

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// TestLabel is the key of a profiler label that has a test's name. A goroutine
// gets its labels from the one that starts it.
const TestLabel = "synchronized.test"

var tests struct {
	sync.Mutex
	running []uint64          // their goroutines, oldest first
	names   map[uint64]string // of all that have begun
}

// BeginTest notes that the calling goroutine is a test's, until end is called.
func BeginTest(name string) (end func()) {
	tests.Lock()
	defer tests.Unlock()
	if tests.names == nil {
		tests.names = map[uint64]string{}
		_ = Send(Message{Event: Testing}) // There may be no command.
	}
	id := sys.Self().Number()
	tests.names[id], tests.running = name, append(tests.running, id)
	return func() {
		tests.Lock()
		defer tests.Unlock()
		tests.running = slices.DeleteFunc(tests.running, func(other uint64) bool { return other == id })
	}
}

// RunningTests returns the goroutines of the tests that have begun and not ended.
func RunningTests() []uint64 {
	tests.Lock()
	defer tests.Unlock()
	return slices.Clone(tests.running)
}

// CurrentTest returns the name of the test that is running, if there is just one.
func CurrentTest() string {
	tests.Lock()
	defer tests.Unlock()
	if len(tests.running) != 1 {
		return ""
	}
	return tests.names[tests.running[0]]
}

// testOf returns the test that one of r's goroutines comes from, or "".
func testOf(r *report.Report) string {
	tests.Lock()
	defer tests.Unlock()
	if tests.names == nil {
		return ""
	}
	header := headers(r.Serial != 0) // The checker's reports are delivered by their first party.
	for _, p := range r.Parties {
		for _, id := range p.Goroutines {
			if name := tests.names[id]; name != "" {
				return name
			}
			if name := labelIn(header(id)); name != "" {
				return name
			}
		}
	}
	for _, p := range r.Parties { // A goroutine that has ended has no labels.
		for _, f := range slices.Concat(p.Stack, p.HeldAt) {
			for _, name := range tests.names {
				if strings.Contains(f.Function+".", "."+name+".") {
					return name
				}
			}
		}
	}
	return ""
}

// headers returns the first lines of stack traces, with their labels: the
// caller's, or every goroutine's. The runtime is told to show labels only for
// this moment, since the program may read its own traces.
func headers(onlyOwn bool) func(goroutine uint64) string {
	if old, ok := os.LookupEnv("GODEBUG"); ok {
		defer os.Setenv("GODEBUG", old)
	} else {
		defer os.Unsetenv("GODEBUG")
	}
	os.Setenv("GODEBUG", os.Getenv("GODEBUG")+",tracebacklabels=1")
	if onlyOwn {
		buf := make([]byte, 1<<10)
		line, _, _ := strings.Cut(string(buf[:runtime.Stack(buf, false)]), "\n")
		return func(uint64) string { return line }
	}
	all := stack.All()
	return func(id uint64) string { return all.Of(id).Header }
}

// labelIn reads the label, which Go 1.26 quotes always and later releases at need.
func labelIn(header string) string {
	m := regexp.MustCompile(regexp.QuoteMeta(TestLabel) + `"?: ("[^"]*"|[^,}]*)`).FindStringSubmatch(header)
	if m == nil {
		return ""
	}
	if name, err := strconv.Unquote(m[1]); err == nil {
		return name
	}
	return m[1]
}
