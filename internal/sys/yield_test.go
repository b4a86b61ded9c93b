//go:build !explore

package sys

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
)

func TestBackingOffLeavesABubblesClockAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var backOff BackOff
		backOff.Wait()
		time.Sleep(time.Second)
		before := time.Now()
		backOff.Wait()
		locktest.Equal(t, "the time that has passed", time.Since(before), 0)
	})
}
