package relay

import (
	"slices"
	"testing"

	"github.com/go-synchronized/synchronized/internal/diag/stack"
)

func TestSitesReachPastAWrapper(t *testing.T) {
	var frames []stack.Frame
	for line, function := range []string{"log.Print", "example.com/a.(*Wrap).Lock", "example.com/a.Use", "example.com/a.Caller"} {
		frames = append(frames, stack.Frame{Function: function, Line: line})
	}
	want := []Site{{Function: frames[1].Function, Line: 1}, {Function: frames[2].Function, Line: 2}}
	if got := top(frames); !slices.Equal(got, want) || top(nil) != nil {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLabelsOfEachRelease(t *testing.T) {
	for header, want := range map[string]string{
		`goroutine 7 [select labels:{"a": "b", "synchronized.test": "Test\u00dc"}]:`: "TestÜ",
		`goroutine 7 [select] {synchronized.test: TestA, z: b}:`:                     "TestA",
		`goroutine 7 [select] {a: b}:`:                                               "",
	} {
		if got := labelIn(header); got != want {
			t.Errorf("%s has the label %q, want %q", header, got, want)
		}
	}
}
