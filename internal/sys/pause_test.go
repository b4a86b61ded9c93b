//go:build !explore

package sys

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
)

func TestCalibrationFollowsTheLengthOfAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for step, want := range map[time.Duration]int64{0: 40, 1: 1000, 5: 200, 50: 20, time.Millisecond: 1} {
			runs := 0
			got := calibrate(func(steps int) {
				runs++
				time.Sleep(step*time.Duration(steps) + time.Duration(runs%2)*time.Second) // Every other run is interrupted.
			})
			locktest.Equal(t, "the steps in a microsecond, for steps of "+step.String(), got, want)
		}
	})
}
