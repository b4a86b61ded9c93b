package conformance_test

import (
	"context"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func TestNewClassRefusesBadOptions(t *testing.T) {
	for _, test := range []struct {
		opts  synchronized.ClassOptions
		names string
	}{
		{synchronized.ClassOptions{Bias: -1}, "Bias"},
		{synchronized.ClassOptions{Bias: synchronized.BiasOff + 1}, "Bias"},
		{synchronized.ClassOptions{RebiasThreshold: -1}, "RebiasThreshold"},
		{synchronized.ClassOptions{RevokeThreshold: -1}, "RevokeThreshold"},
		{synchronized.ClassOptions{Decay: -1}, "Decay"},
		{synchronized.ClassOptions{StartupDelay: -1}, "StartupDelay"},
	} {
		locktest.Panics(t, nil, func() { synchronized.NewClass("accounts", test.opts) }, test.names, "accounts")
	}
}

func TestSetClassAfterUsePanics(t *testing.T) {
	each(t, func(t *testing.T, l classedLock, s subject) {
		locktest.Panics(t, nil, func() { l.SetClass(nil) }, "NewClass")
		locktest.Panics(t, nil, func() { l.SetClass(new(synchronized.Class)) }, "NewClass")
		tooLate := func() { locktest.Panics(t, nil, func() { l.SetClass(eagerClass()) }, "SetClass") }
		l.Do(func() {
			tooLate()
			wantHeld(t, l)
		})
		if forgetsUse(l) && !s.classed {
			l.SetClass(eagerClass()) // It is as good as new.
			l.Do(nothing)
		}
		tooLate()
		exercise(t, l)
		tooLate()
		s.wantFree(t, l)
	})
}

func TestStatsLeaveOutAnAwaitersReturn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, func(t *testing.T) {
		c := synchronized.NewClass("counted", synchronized.ClassOptions{})
		m, ready := new(synchronized.Monitor), false
		m.SetClass(c)
		go m.Do(func() { locktest.Is(t, m.Await(t.Context(), func() bool { return ready }), nil) })
		synctest.Wait()
		m.Do(func() {})
		m.Do(func() {
			time.Sleep(time.Second)
			locktest.Equal(t, "Queued", c.Stats().Queued, 0)
			ready = true
		})
		synctest.Wait()
		locktest.Equal(t, "TimeWaited", c.Stats().TimeWaited, 0)
	})
}

func TestStatsCountWaits(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		synctest.Test(t, func(t *testing.T) {
			c := synchronized.NewClass("counted", synchronized.ClassOptions{})
			l := make(c)
			l.Do(func() {})
			locktest.Equal(t, "Stats", c.Stats(), synchronized.Stats{})

			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			l.Lock()
			for _, ctx := range []context.Context{ctx, t.Context()} {
				go l.DoContext(ctx, func() error { return nil })
			}
			synctest.Wait()
			locktest.Equal(t, "Queued", c.Stats().Queued, 2)
			time.Sleep(3 * time.Second)
			l.Unlock()
			synctest.Wait()
			s := c.Stats()
			locktest.Equal(t, "Stats", s, synchronized.Stats{Inflations: 1, Waits: 2, TimeWaited: 4 * time.Second, GaveUp: 1, WaitTimes: s.WaitTimes})
			locktest.Equal(t, "the median", s.WaitTimes.Quantile(0.5), time.Second)
			locktest.Equal(t, "the longest, rounded up", s.WaitTimes.Quantile(1), 5*time.Second)
		})
	})
}

func TestSnapshotDescribesTheLock(t *testing.T) {
	m := eagerMonitor(synchronized.NewClass("accounts", synchronized.ClassOptions{}))
	locktest.Equal(t, "a free lock's Owner", synchronized.Inspect(m).Owner, "")
	m.Do(func() {
		s := synchronized.Inspect(m)
		locktest.Equal(t, "Class", s.Class, "accounts")
		for _, want := range []string{"thin", "accounts", "goroutine ", s.Owner, "holds:1"} {
			if !strings.Contains(s.String(), want) {
				t.Errorf("%q lacks %q", s, want)
			}
		}
	})
	locktest.Equal(t, "an unknown State", synchronized.State(9).String(), "State(9)")
}
