package main

import (
	"io"
	"testing"

	"github.com/go-synchronized/synchronized"
)

func Example() {
	main()
	// Output:
	// consumer: 42
	// uncaught IllegalMonitorStateException in thread "producer"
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
	if outer, inner := guest.owner.HoldCount(objects[0]), guest.owner.HoldCount(objects[1]); outer != 1 || inner != 0 {
		t.Errorf("in the handler: %d and %d holds, want 1 and 0", outer, inner)
	}
	if err := guest.run(); err == nil || synchronized.Inspect(objects[0]).Holds != 0 {
		t.Errorf("after an uncaught exception: error %v, monitor %v", err, synchronized.Inspect(objects[0]))
	}
}
