//go:build !explore

package lock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A check must come however many goroutines the barges are spread over.
func TestBargesOfShortLivedNewcomersAreChecked(t *testing.T) {
	for _, stride := range []sys.ID{0, 1, 2, 7, 16, checkEvery, samplerCount} {
		var p Patience
		p.firstCheck.Set(int64(-maxWait))
		clear(allSamplers[:])
		for range checkEvery {
			p.CountBarge(1)
		}
		barges := 1
		for id := sys.ID(1); !p.CountBarge(id) && barges <= samplerCount; id += stride {
			barges++
		}
		if barges > samplerCount || stride < 2 && barges > checkEvery {
			t.Errorf("%d barges by goroutines %d apart were not checked", barges, stride)
		}
	}
}

func TestBargesAskForNoCheckThatCouldNotSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Patience
		checks := func() (n int) {
			for range 2 * checkEvery {
				if p.CountBarge(1) {
					n++
				}
			}
			return n
		}
		checks() // The first barges are checked whatever the time.
		p.CheckOverdue()
		locktest.Equal(t, "the checks while the clock stands still", checks(), 2)
		time.Sleep(maxWait / 2)
		locktest.Equal(t, "the checks too early", checks(), 0)
		time.Sleep(maxWait / 2)
		locktest.Equal(t, "the checks once one is due", checks(), 2)
	})
}

func TestPatienceRunsOutByTimeOrByCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var since time.Duration
		for name, note := range map[string]func(*Patience){
			"NoteDefeat":   func(p *Patience) { p.NoteDefeat(since) },
			"CheckOverdue": (*Patience).CheckOverdue,
		} {
			var byTime, byCount Patience
			since = sys.Now()
			note(&byTime)
			locktest.Equal(t, "Starving after one "+name, byTime.Starving(), false)
			for range 2000 {
				note(&byCount)
			}
			locktest.Equal(t, "Starving after many a "+name, byCount.Starving(), true)
			time.Sleep(time.Millisecond)
			note(&byTime)
			locktest.Equal(t, "Starving after a late "+name, byTime.Starving(), true)
			time.Sleep(slowHold)
			byTime.Restart(since, 1)
			locktest.Equal(t, "Starving after a long waiter is served behind a slow hold", byTime.Starving(), true)
			afterShortWait, afterQuickHold := byTime, byTime
			afterQuickHold.Restart(since, 1)
			locktest.Equal(t, "Starving after a quick hold", afterQuickHold.Starving(), false)
			time.Sleep(slowHold)
			afterShortWait.Restart(sys.Now(), 1)
			locktest.Equal(t, "Starving after a short wait", afterShortWait.Starving(), false)
		}
	})
}
