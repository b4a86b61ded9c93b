package main

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// reportsIn returns the reports in output that have phrase.
func reportsIn(output, phrase string) (found []string) {
	for _, text := range regexp.MustCompile(`(?ms)^synchronized: .*?Its id is \w+\.$`).FindAllString(output, -1) {
		if strings.Contains(text, phrase) {
			found = append(found, text)
		}
	}
	return found
}

// wantReport checks that just one report has the first phrase, and that it has the others.
func wantReport(t *testing.T, output string, phrases ...string) {
	t.Helper()
	if found := reportsIn(output, phrases[0]); len(found) != 1 {
		t.Errorf("%d reports have %q in\n%s", len(found), phrases[0], output)
	} else {
		wantAll(t, found[0], phrases...)
	}
}

func TestAuditFindsWhatIsStuck(t *testing.T) {
	p := unpack(t, "stuck")
	got := p.run(1, "synchronized test: FAIL (1 deadlock, 2 leaks on a lock)", "test", ".", "./named")
	p.wantReported(got.stderr)
	wantAll(t, got.stderr, "test: 3 leaks would fail the run under -sync.strict\n")
	wantReport(t, got.stderr, "in TestRelock ", "synchronized: deadlock\n", "Seen 3 times", "holds Shelf.mu (", "for Shelf.mu (", "sync.example/stuck.(*Shelf).Clear")
	wantReport(t, got.stderr, "in TestWaiterOfAnEndedHolder ", "synchronized: leak\n", "ended while holding Shelf.mu", "1 goroutine is stuck for good")
	wantReport(t, got.stderr, "in TestSendUnderLock ", "can never wake from [chan send]", "1 goroutine is stuck for good")
	wantReport(t, got.stderr, "in TestMildChannel, TestMildChannelAgain ", "2 goroutines can never wake from [chan receive]")
	wantReport(t, got.stderr, "TestMildHold ", "ended while holding Shelf.mu")
	wantReport(t, got.stderr, "in TestMain of sync.example/stuck/named")
	if strings.Contains(got.stderr, "testing.") {
		t.Errorf("package testing's frames are in\n%s", got.stderr)
	}
	p.run(0, "synchronized test: ok (2 leaks)", "test", "-run=Mild")
}

func TestAuditComesHoweverTheTestsEnd(t *testing.T) {
	p := unpack(t, "stuck")
	// One build serves for most endings, since it is the binary that audits itself.
	tests := filepath.Join(t.TempDir(), "ends.exe")
	p.run(0, "synchronized test: ok (built with the checks)", "test", "-c", "-o", tests, "./ends")
	for _, c := range []struct{ setting, flag, says string }{
		{"MAIN=return", "-test.v", "PASS"},
		{"MAIN=exit", "-test.v", "PASS"},
		{"MAIN=interface", "-test.v", "PASS"},
		{"MAIN=hidden", "-test.v", "PASS"},
		{"END=exit", "-test.v", "giving up"},
		{"END=watchdog", "-test.v", "panic: too slow"},
		{"END=fail", "-test.v", "--- FAIL"},
		{"END=panic", "-test.v", "panic: in a subtest"},
		{"END=timeout", "-test.timeout=2s", "test timed out"},
	} {
		t.Run(c.setting, func(t *testing.T) {
			cmd := p.command(tests, c.flag)
			cmd.Env = append(cmd.Env, c.setting)
			got := finish(t, cmd)
			wantAll(t, got.stdout+got.stderr, c.says, "synchronized: leak\n1 goroutine can never wake from [chan receive]")
		})
	}

	p.env = append(p.env, "END=lost", "SYNCHRONIZED=stall=50ms")
	got := p.run(1, "synchronized test: FAIL (go test failed, 2 leaks)", "test", "-timeout=1m", "./ends")
	wantAll(t, got.stdout, "has a test that can never finish")
	wantReport(t, got.stderr, "[sync.Cond.Wait]", "in TestEnd ")
	got = p.run(1, "synchronized test: FAIL (go test failed, 1 leak)", "test", "-timeout=1m", "-run=Example", "./ends")
	wantReport(t, got.stderr, "[chan send]", "in Example ")
}

func TestARunThatCheckedNothingFails(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs env")
	}
	p := example(t)
	got := p.run(1, "synchronized test: FAIL (not checked in full)", "test", "-json", "-exec", "env -i")
	wantAll(t, got.stderr, "example.com/bank was not checked")
	wantAll(t, got.stdout, `"Action":"fail","Package":"example.com/bank","Elapsed"`)
}

func TestHangsThatDidNotHappenArePredicted(t *testing.T) {
	p := unpack(t, "waits")
	got := p.run(0, "synchronized test: ok (3 possible hangs)", "test")
	p.wantReported(got.stderr)
	wantReport(t, got.stderr, "in TestJoin ", "waits on a WaitGroup", "only possible", "held Desk.mu (")
	wantReport(t, got.stderr, "in TestQueue ", "sends on a channel")
	wantReport(t, got.stderr, "in TestClose ", "receives from a channel")
	p.run(1, "synchronized test: FAIL (1 possible hang)", "test", "-sync.strict", "-run=Join|Safe")
}
