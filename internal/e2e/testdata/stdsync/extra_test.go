// This file joins the standard library's own tests of sync.
package sync_test

import (
	"errors"
	"testing"

	"github.com/go-synchronized/synchronized"
)

// Only tests that are not run call these.
var (
	Runtime_Semacquire func(*uint32)
	Runtime_Semrelease func(*uint32, bool, int)
)

func TestMisusePanics(t *testing.T) {
	for _, test := range misuseTests {
		t.Run(test.name, func(t *testing.T) {
			defer func() {
				if err, _ := recover().(error); !errors.Is(err, synchronized.ErrNotOwner) {
					t.Errorf("panicked with %v, want ErrNotOwner", err)
				}
			}()
			test.f()
		})
	}
}
