//go:build explore

// Package planted checks the explorer, by planting bugs in the engine that its
// scenarios must find. It is a package of its own so as to run beside them.
package planted

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A bug replaces old, which must occur once in file, and makes scenario fail.
type bug struct {
	name, scenario string
	file, old, new string
	symptom        string // a regular expression
}

const (
	parked  = "is left parked"
	overlap = "mutual exclusion|data race|lock not held|HoldCount is"
)

var bugs = []bug{
	{"revoker drops its fence", "revoke-vs-enter",
		"internal/lock/bias.go", "sys.Fence()", "", overlap},
	{"owner drops its re-read", "revoke-vs-enter",
		"internal/lock/lock.go", "r.stillFavours(id) && r.current() || l.confirmEntry(r)", "true", overlap},
	{"count slot is reused", "late-store-across-rebias",
		"internal/lock/bias.go", "r := l.newRecord()", "r := l.ownRecord()", overlap + "|" + parked + "|not idle"},
	{"owner ignores the epoch", "bulk-rebias",
		"internal/lock/lock.go", " && r.current()", "", overlap + "|" + parked},
	{"revoker trusts a hold from an older epoch", "bulk-rebias",
		"internal/lock/bias.go", "mustFence && r.holds.Load() != 0", "false", parked + "|not idle"},
	{"bias lapses before the bulk fence", "bulk-rebias",
		"internal/lock/bias.go", "c.fenced.Load()", "c.epoch.Load()", overlap + "|" + parked},
	{"revoker drops spilled holds", "revoke-vs-spilled-holds",
		"internal/lock/bias.go", "l.record.Load().spill.Store(uint64(holds))", "", overlap},
	{"watcher drops its fence", "light-release-vs-park",
		"internal/lock/light.go", "sys.Fence()", "", parked},
	{"light release drops its wake-up", "light-release-vs-park",
		"internal/lock/lock.go", "l.serveWatcher()", "", parked},
	{"cancelled entrant drops a wake-up", "wake-up-vs-cancel",
		"internal/lock/contend.go", "me.Leave()\n\t\t\tl.settle(q, 0)", "me.Leave()", parked + "|not idle"},
	{"cancellation eats a notification", "notify-vs-cancel",
		"internal/lock/wait.go", "me.End(c.Ctx, !cancelled)", "me.End(c.Ctx, !sys.Closed(done))", parked},
	{"waiter is recycled with a wake-up pending", "wake-up-vs-cancel",
		"internal/park/waiter.go", "w.parker.Drain()", "", "Unpark|data race"},
	{"table frees a record that is wanted", "table-insert-vs-remove",
		"internal/table/table.go", "n.Value.users.Get() == 1", "n.Value.users.Get() <= 2", overlap + "|" + parked},
	{"writer overlooks the shards", "spread-readers-vs-writer",
		"internal/rw/rw.go", "s&(readersMask|spread) != 0", "s&readersMask != 0", overlap},
	{"cancelled writer keeps readers out", "cancelled-writer",
		"internal/rw/rw.go", "c.change(draining|asleep, 0)", "", "a free lock"},
	{"semaphore drops a cancelled waiter's turn", "semaphore-release-vs-cancel",
		"queued/synchronizer.go", "wasFirst && next != nil", "wasFirst && next != nil && acquired", parked},
	{"both closers judge a cycle at once", "cycle-has-one-victim",
		"internal/diag/waits/cycle.go", "judge.Lock()\n\tdefer judge.Unlock()\n\tif !c.stands()", "if !c.stands()", "one victim"},
	{"cycle's holders are not read again", "dissolved-cycle-has-no-victim",
		"internal/diag/waits/cycle.go", "!l.heldBy(l.Holder)", "l == nil", "no victim"},
	{"waiter looks for a cycle before it can be seen", "cycle-closed-by-overtaker",
		"internal/diag/waits/stall.go", "w.Queued.Store(1)", "w.Queued.StoreLight(1)", parked},
}

func TestPlantedBugsAreCaught(t *testing.T) {
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			binary := b.build(t)
			caught, schedule := b.fail(t, binary, "-scenario=^"+b.scenario+"$"), ""
			if _, schedule, _ = strings.Cut(caught, " -replay "); schedule == "" {
				t.Fatalf("no schedule to replay:\n%s", caught)
			}
			schedule = strings.Fields(schedule)[0]
			b.fail(t, binary, "-replay="+schedule)
			t.Log("caught by", schedule)
		})
	}
}

// build compiles the scenarios against an engine with b in it.
func (b bug) build(t *testing.T) (binary string) {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	file, err := filepath.Abs(filepath.Join("..", "..", "..", b.file))
	check(err)
	source, err := os.ReadFile(file)
	check(err)
	if n := strings.Count(string(source), b.old); n != 1 {
		t.Fatalf("%s has %q %d times, not once; move the bug to where that code is now", b.file, b.old, n)
	}
	dir := t.TempDir()
	changed, overlay, binary := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "scenarios.exe")
	check(os.WriteFile(changed, []byte(strings.Replace(string(source), b.old, b.new, 1)), 0o600))
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {file: changed}})
	check(err)
	check(os.WriteFile(overlay, replace, 0o600))
	// Optimizing would take longer than finding the bug.
	if out, err := exec.Command("go", "test", "-c", "-tags=explore", "-vet=off", "-gcflags=github.com/go-synchronized/...=-N -l -dwarf=false", "-ldflags=-s",
		"-overlay", overlay, "-o", binary, "..").CombinedOutput(); err != nil {
		t.Fatalf("%s doesn't compile with %q in place of %q: %v\n%s", b.file, b.new, b.old, err, out)
	}
	return binary
}

// fail runs scenarios that must show b's symptom, and returns what they print.
func (b bug) fail(t *testing.T, binary, flag string) string {
	out, err := exec.Command(binary, "-test.run=Scenarios", "-random=0", flag).CombinedOutput()
	if err == nil || !regexp.MustCompile(b.symptom).Match(out) {
		t.Fatalf("%s: want a failure that matches %q; got %v\n%s", flag, b.symptom, err, out)
	}
	return string(out)
}
