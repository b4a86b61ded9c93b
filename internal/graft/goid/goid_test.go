package goid

import (
	"runtime"
	"sync"
	"testing"

	original "github.com/petermattis/goid"
)

func TestGetAgreesWithThePackageItReplaces(t *testing.T) {
	if (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64") && idAt == 0 {
		t.Error("the id's offset was not found")
	}
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() {
			if fast, slow, want := Get(), fromStack(), original.Get(); fast != want || slow != want {
				t.Errorf("got %d, and %d from the stack, want %d", fast, slow, want)
			}
		})
	}
	wg.Wait()
}
