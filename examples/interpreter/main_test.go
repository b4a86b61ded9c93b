package main

import (
	"io"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
)

func Example() {
	passAMessage()
	// Output:
	// consumer is WAITING
	// consumer: 42
	// uncaught IllegalMonitorStateException in thread "producer"
}

func TestADeadlockReportNamesGuestThreadsAndClasses(t *testing.T) {
	report := deadlock().String()
	for _, name := range []string{`owner "teller"`, `owner "auditor"`, `class "bank.Account"`, `class "bank.Ledger"`} {
		if !strings.Contains(report, name) {
			t.Errorf("%s is not in\n%s", name, report)
		}
	}
}

func TestAnUnbalancedExitIsTheGuestsException(t *testing.T) {
	code := []instruction{{monitorenter, 0}, {monitorexit, 0}, {monitorexit, 0}, {op: halt}}
	err := newThread("guest", code, []*object{newObject(newClass("Thing"))}, io.Discard).run()
	if err == nil || !strings.Contains(err.Error(), "IllegalMonitorStateException") {
		t.Errorf("the thread ended with %v", err)
	}
}

func TestAnExceptionGivesUpOnlyTheHoldsInsideItsTry(t *testing.T) {
	objects := []*object{{}, {}}
	guest := newThread("guest", []instruction{
		{monitorenter, 0}, {try, 5}, {monitorenter, 0}, {monitorenter, 1}, {op: throw}, {op: throw},
	}, objects, io.Discard)
	for range 5 {
		if running, err := guest.step(); !running {
			t.Fatal(err)
		}
	}
	if outer, inner := guest.owner.HoldCount(&objects[0].header), guest.owner.HoldCount(&objects[1].header); outer != 1 || inner != 0 {
		t.Errorf("in the handler: %d and %d holds, want 1 and 0", outer, inner)
	}
	if err := guest.run(); err == nil || synchronized.Inspect(&objects[0].header).Holds != 0 {
		t.Errorf("after an uncaught exception: error %v, monitor %v", err, synchronized.Inspect(&objects[0].header))
	}
}
