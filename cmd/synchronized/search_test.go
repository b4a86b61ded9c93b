package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func scheduled(t *testing.T, name string) *project {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("there is no scheduler here")
	}
	defer warmScheduler()
	return unpackCold(t, name)
}

const oneSchedule = "synchronized test: ok (no lock reports, 1 schedule)"

// probe returns the sorted lines in which the tests show what their seed has decided.
func (p *project) probe(args ...string) []string {
	p.t.Helper()
	got := p.run(0, oneSchedule, append([]string{"test", "-skip=Sound"}, args...)...)
	return slices.Sorted(slices.Values(regexp.MustCompile(`(?m)^probe .*`).FindAllString(got.stdout, -1)))
}

func (p *project) wantDeterminism(flags ...string) {
	p.t.Helper()
	var before []string
	for _, seed := range []string{"-sync.seed=1", "-sync.seed=2"} {
		first := p.probe(append(flags, seed)...)
		if len(first) != 8 {
			p.t.Fatalf("the probes printed %q", first)
		}
		// Neither the collector's pace nor -v may matter.
		p.env = append(p.env, "GOGC=5")
		again := p.probe(append(flags, seed, "-v")...)
		p.env = append(p.env, "GOGC=")
		for i, line := range first {
			if line != again[i] {
				p.t.Errorf("%s gave\n%s\nand then\n%s", seed, line, again[i])
			}
			if slices.Contains(before, line) {
				p.t.Errorf("two seeds gave\n%s", line)
			}
		}
		before = first
	}
	for _, line := range p.probe(append(flags, "-sync.seed=2", "-run=Chance|MapOrder|Sockets|Coroutines")...) {
		if !slices.Contains(before, line) {
			p.t.Errorf("without the other tests there was\n%s\nand with them\n%s", line, strings.Join(before, "\n"))
		}
	}
}

func TestSeedDecidesEverything(t *testing.T) { scheduled(t, "probes").wantDeterminism() }

func TestTheLibrarysLocksReplayWithoutEarlierTests(t *testing.T) {
	p := scheduled(t, "overtaken")
	p.useTheLibrary()
	for _, seed := range []string{"-sync.seed=1", "-sync.seed=3"} {
		if all, alone := p.probe(seed), p.probe(seed, "-run=Later"); len(all) != 1 || !slices.Equal(all, alone) {
			t.Errorf("%s gave\n%q\nand alone\n%q", seed, all, alone)
		}
	}
}

func TestMapsTimeAndTheOutsideWorkUnderEverySeed(t *testing.T) {
	scheduled(t, "probes").run(0, "synchronized test: ok (no lock reports, 4 schedules)", "test", "-sync.seed=1", "-sync.shake=4", "-run=Sound")
}

// shake runs a search that must fail, and then the command line that it prints.
func (p *project) shake(args ...string) (first, replay outcome) {
	p.t.Helper()
	first = finish(p.t, p.command(binary, append([]string{"test", "-sync.seed=1", "-sync.shake=200"}, args...)...))
	line := regexp.MustCompile(`(?m)^\tsynchronized (test -sync.seed=.*)$`).FindStringSubmatch(first.stderr)
	if first.status != 1 || line == nil {
		p.t.Fatalf("%+v", first)
	}
	replay = finish(p.t, p.command("sh", "-c", `"$0" `+line[1], binary))
	if replay.status != 1 {
		p.t.Errorf("%s: %+v", line[1], replay)
	}
	return first, replay
}

func TestLostUpdateIsReplayedAloneAndTold(t *testing.T) {
	first, replay := scheduled(t, "racy").shake("-run=Leaves|LostUpdate")
	count := regexp.MustCompile(`the count is \d+`)
	if want := count.FindString(first.stdout); want == "" || count.FindString(replay.stdout) != want {
		t.Errorf("got\n%s\nand then\n%s", first.stdout, replay.stdout)
	}
	wantAll(t, first.stderr, "took the same steps", "-run '^TestLostUpdate$'", "reduced to 1 forced switch:\n",
		"seen := n.Load()   <- held back after this\n", "n.Store(seen + 1)   <- goes on only now\n")
}

func TestLostWakeUpShowsTheEarlySignal(t *testing.T) {
	first, _ := scheduled(t, "racy").shake("-run=Leaves|LostWakeUp")
	wantAll(t, first.stderr, "TestLostWakeUp of example.com/racy hangs")
	if !regexp.MustCompile(`racy_test.go:43 +cond.Signal\(\) +<- too early.*\n.*racy_test.go:48 +cond.Wait\(\) +<- .*never returns\n`).MatchString(first.stderr) {
		t.Errorf("the story is\n%s", first.stderr)
	}
}

func TestSearchGoesOnFromAnInversionToItsDeadlock(t *testing.T) {
	first, _ := scheduled(t, "racy").shake("-run=BothOrders")
	wantAll(t, first.stderr, "TestBothOrders of example.com/racy hangs", "<- held back after this", "FAIL (go test failed, 1 deadlock, ")
	if strings.Contains(first.stderr, "schedule 1 of") {
		t.Error("the first seed hangs, so this tests nothing; start from another")
	}
	// The inversion, and the test's wait for the two goroutines, are the same fault.
	if reports := reportsIn(first.stderr, ""); len(reports) != 1 || strings.Contains(reports[0], "has waited") {
		t.Errorf("want one report, with no virtual times in it, got\n%s", first.stderr)
	}
}

func TestHangThatOnlyTheTimeOutEndsIsTold(t *testing.T) {
	first, _ := scheduled(t, "racy").shake("-run=BesideATicker")
	wantAll(t, first.stdout, "longer than -timeout by its own clock")
	wantAll(t, first.stderr, "cond.Broadcast()   <- too early", "never returns\n")
}

func TestLagLetsTimersOvertake(t *testing.T) {
	p := scheduled(t, "racy")
	p.run(0, "synchronized test: ok (no lock reports, 50 schedules)", "test", "-sync.shake=50", "-run=Sleeps")
	first, _ := p.shake("-run=Sleeps", "-sync.lag=20ms")
	wantAll(t, first.stderr, "a timer has just overtaken")
}

func TestBriefTimersOvertakeWithoutLag(t *testing.T) {
	p := scheduled(t, "racy")
	first, _ := p.shake("-run=Naps")
	wantAll(t, first.stderr, "a timer has just overtaken")
	p.run(0, "synchronized test: ok (no lock reports, 50 schedules)", "test", "-sync.seed=1", "-sync.shake=50", "-run=Margin")
}

func TestChildProcessIsNamed(t *testing.T) {
	first, _ := scheduled(t, "racy").shake("-run=Child")
	wantAll(t, first.stderr, "may not replay: it starts a child process")
}

func TestWaitThatNothingCanEndIsReported(t *testing.T) {
	got := scheduled(t, "racy").run(1, "synchronized test: FAIL (go test failed, 1 leak, 1 schedule)", "test", "-sync.shake=5", "-run=Global", "-json")
	wantReport(t, got.stderr, "in TestWaitsOnAGlobal ")
	decodeLines[event](t, got.stdout)
}

func TestHarmlessLeakEndsNoSearch(t *testing.T) {
	p, runs := scheduled(t, "racy"), filepath.Join(t.TempDir(), "runs")
	p.env = append(p.env, "RUNS="+runs)
	p.run(0, "synchronized test: ok (1 leak, 20 schedules)", "test", "-sync.shake=20", "-run=Leaves|Counts")
	if marks, _ := os.ReadFile(runs); len(marks) != 20 {
		t.Errorf("the tests ran %d times, want 20", len(marks))
	}
}

func TestReportStandsThoughItDoesNotReplay(t *testing.T) {
	p := scheduled(t, "racy")
	p.env = append(p.env, "CACHE="+filepath.Join(t.TempDir(), "cache"))
	got := finish(t, p.command(binary, "test", "-sync.shake=2", "-p=2", "-run=ColdCache"))
	wantAll(t, got.stderr, "went another way, so it may not replay", "FAIL (1 lock order inversion, ")
}

func TestRaceDetector(t *testing.T) {
	needLong(t)
	p := scheduled(t, "probes")
	if strings.TrimSpace(p.plainGo("env", "CGO_ENABLED")) != "1" {
		t.Skip("the race detector needs cgo")
	}
	p.wantDeterminism("-race")

	// The recorder must not order those who take unrelated locks.
	p.write("race_test.go", `package probes
import ("sync"; "testing")
func TestRace(*testing.T) {
	n := 0
	race(func(int) { var a, b sync.Mutex; a.Lock(); b.Lock(); n++; b.Unlock(); a.Unlock() })
}`)
	first, _ := p.shake("-race", "-run=TestRace")
	wantAll(t, first.stdout, "WARNING: DATA RACE")
}

func TestStandardLibrarysOwnTests(t *testing.T) {
	needLong(t)
	p := scheduled(t, "racy")
	for _, args := range [][]string{
		{"maps", "internal/runtime/maps", "context", "sync"},
		{"-sync.seed=1", "-sync.shake=2", "maps", "internal/runtime/maps", "context", "sync"},
	} {
		got := finish(t, p.command(binary, append([]string{"test", "-short"}, args...)...))
		if n := strings.Count(got.stdout, "ok  \t"); n != 4 {
			t.Errorf("%q: %d packages passed:\n%s%s", args, n, got.stdout, got.stderr)
		}
	}
}
