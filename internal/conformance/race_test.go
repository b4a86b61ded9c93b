//go:build race

package conformance_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// unordered runs first and then second, in an order that the detector can't see.
func unordered(first, second func()) {
	turn, done := make(chan bool), make(chan bool)
	go func() {
		first()
		runtime.RaceDisable()
		turn <- true
		runtime.RaceEnable()
		done <- true
	}()
	runtime.RaceDisable()
	<-turn
	runtime.RaceEnable()
	second()
	<-done
}

// A raceCheck is for a test whose subtests must each have a race. All of them run
// in one new process, where the detector is told to report every race.
type raceCheck struct{ output string }

func checkRaces(t *testing.T) (c raceCheck) {
	if !locktest.InChild(t) {
		c.output, _ = locktest.Rerun(t, "GORACE=atexit_sleep_ms=0 suppress_equal_stacks=0 suppress_equal_addresses=0")
	}
	return c
}

const raceTries = 4

// wantRace checks that the detector objects to race. Two side-table entries or keys
// may share an edge by chance, so race is called several times and must make new
// locks each time.
func (c raceCheck) wantRace(t *testing.T, race func(data *int)) {
	if c.output == "" {
		for range raceTries {
			race(new(int))
		}
		return
	}
	_, output, _ := strings.Cut(c.output, "=== RUN   "+t.Name()+"\n")
	output, _, _ = strings.Cut(output, "=== RUN ")
	if !strings.Contains(output, "WARNING: DATA RACE") || !strings.Contains(output, ".increment") {
		t.Errorf("the race was not reported:\n%s", output)
	}
}

func increment(data *int) { *data++ }

func TestA7_DataUnderTwoLocksIsARace(t *testing.T) {
	races := checkRaces(t)
	for _, s := range subjects {
		t.Run(s.name, func(t *testing.T) {
			races.wantRace(t, func(data *int) {
				a, b := s.make(t), s.make(t)
				unordered(func() { a.Do(func() { increment(data) }) }, func() { b.Do(func() { increment(data) }) })
			})
		})
	}
}

func TestA7_SharedMachineryHidesNoRace(t *testing.T) {
	races := checkRaces(t)
	// queue has the caller sleep in l's queues and be woken, by a goroutine
	// that the other side knows nothing of.
	queue := func(l anyMonitor) {
		l.Do(func() {
			go l.Do(l.Notify)
			l.Wait()
		})
	}
	for name, pair := range map[string]func(*testing.T) (a, b anyMonitor){
		"class": func(*testing.T) (a, b anyMonitor) {
			c := eagerClass()
			return eagerMonitor(c), eagerMonitor(c)
		},
		"keys": func(*testing.T) (a, b anyMonitor) {
			keyed := new(synchronized.Keyed[int])
			return keyLock[int]{keyed, 1}, keyLock[int]{keyed, 2}
		},
		"stripe": func(t *testing.T) (a, b anyMonitor) {
			x, y := stripeMates(t)
			return objectLock{x}, objectLock{y}
		},
	} {
		t.Run(name, func(t *testing.T) {
			races.wantRace(t, func(data *int) {
				a, b := pair(t)
				unordered(func() {
					a.Do(func() { increment(data) })
					queue(a)
				}, func() {
					queue(b)
					b.Do(func() { increment(data) })
				})
			})
		})
	}
}

// The key's record is freed between the two, and nothing else orders them.
func TestA7_EdgeOutlivesAnIdleLock(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		data := new(int)
		unordered(func() { l.Do(func() { increment(data) }) }, func() {
			runtime.GC()
			l.Do(func() { increment(data) })
		})
		locktest.Equal(t, "the count", *data, 2)
	})
}

func TestA7_WritesUnderReadHoldsAreARace(t *testing.T) {
	races := checkRaces(t)
	each(t, func(t *testing.T, rw rwLock, s subject) {
		races.wantRace(t, func(data *int) {
			write := func() { reading(rw, func() { increment(data) }) }
			unordered(write, write)
		})
	})
}
