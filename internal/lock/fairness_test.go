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
	var p Patience
	p.firstCheck.Set(int64(-maxWait)) // A check is due.
	for range checkEvery {
		p.CountBarge()
	}
	checked := make(chan bool)
	for range 40 * checkEvery { // The odds of no check are below 1 in 10^17.
		go func() { checked <- p.CountBarge() }()
		if <-checked {
			return
		}
	}
	t.Error("no barge was checked")
}

func TestBargesAskForNoCheckThatCouldNotSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Patience
		checked := func() (some bool) {
			for range 40 * checkEvery {
				some = p.CountBarge() || some
			}
			return some
		}
		checked() // The first barges are checked whatever the time.
		p.CheckOverdue()
		locktest.Equal(t, "whether one is checked while the clock stands still", checked(), true)
		time.Sleep(maxWait / 2)
		locktest.Equal(t, "whether one is checked too early", checked(), false)
		time.Sleep(maxWait / 2)
		locktest.Equal(t, "whether one is checked in time", checked(), true)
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
