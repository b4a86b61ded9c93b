package badunlock

import (
	"os"
	"sync"
	"testing"
)

func mustSucceed(t *testing.T, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func TestUnlocksBeforeFailing(t *testing.T) {
	var mu sync.Mutex
	mu.Lock()
	if _, err := os.Getwd(); err != nil {
		mu.Unlock()
		mustSucceed(t, err)
	}
	mu.Unlock()
}
