//go:build !explore

package sys

import (
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/locktest"
)

// word is on no stack, since its habit goes by its address.
var word = new(Uint64)

func TestSpinningStopsWhereItDoesNotPayAndStartsAgain(t *testing.T) {
	if !CanSpin() {
		t.Skip("nobody spins on one processor")
	}
	*habitOf(word) = habit{}
	spin := func() bool { return Spin(word, 1, OneAside, func() bool { return true }) }
	word.Store(1)
	// An interruption can pass for another core's write, which puts off giving up.
	locktest.Until(t, "it gives up", func() bool {
		spin()
		return habitOf(word).failures.Get() == maxFailures && habitOf(word).rush.Get() == 0
	})
	word.Store(0)
	habitOf(word).calls.Set(0)
	invitation.Set(0)
	tries := 0
	secondTry := func() bool { tries++; return tries == 2 }
	locktest.Equal(t, "whether it goes on after one look", Spin(word, 1, OneAside, secondTry), false)
	locktest.Equal(t, "whether one look takes a free lock", spin(), true)
	tries = 0
	locktest.Equal(t, "whether the next spins", Spin(word, 1, OneAside, secondTry), true)
}

func TestOnlyALockThatIsNearlyAlwaysRetakenIsRushed(t *testing.T) {
	for retakenOfTen, want := range map[int]bool{0: false, 5: false, 9: true, 10: true} {
		var h habit
		rushed := 0
		for i := range 1000 {
			h.learnRush(i*retakenOfTen%10 < retakenOfTen)
			if h.rush.Get() > rushedAbove {
				rushed++
			}
		}
		locktest.Equal(t, "whether it is mostly rushed", rushed > 500, want)
	}
}

func TestACalmLockIsWatchedNowAndThen(t *testing.T) {
	if !CanSpin() {
		t.Skip("nobody spins on one processor")
	}
	// Another core keeps changing the word, but never sets the bit that would make it taken.
	var stop atomic.Bool
	writer := locktest.Go(t, func() {
		for !stop.Load() {
			word.Add(2)
		}
	})
	defer writer.Wait()
	defer stop.Store(true)
	word.Store(0)
	*habitOf(word) = habit{}
	locktest.Until(t, "a write has been noticed", func() bool {
		for i := 0; i < 1000 && habitOf(word).rush.Get() == 0; i++ {
			Spin(word, 1, OneAside, func() bool { return true })
		}
		return habitOf(word).rush.Get() > 0
	})
}

func TestALongSpinIsTheException(t *testing.T) {
	if !CanSpin() {
		t.Skip("nobody spins on one processor")
	}
	h := habitOf(word)
	// spin lets a try succeed at the look that has this number.
	spin := func(failures int64, look int) bool {
		h.failures.Set(failures)
		h.rush.Set(0)
		return h.spin(word, 1, OneAside, false, func() bool { look--; return look == 0 })
	}
	word.Store(0)
	const late = 17 // about 10 µs into the spin
	locktest.Equal(t, "whether a late look comes, with no failure", spin(0, late), true)
	locktest.Equal(t, "whether a late look comes, after a failure", spin(1, late), false)
	locktest.Equal(t, "whether a late look comes, when a hopeless lock is tried again", spin(maxFailures, late), true)
}

func TestARetryThatPaysInvitesOneMore(t *testing.T) {
	if !CanSpin() {
		t.Skip("nobody spins on one processor")
	}
	h := habitOf(word)
	// spins reports whether a caller at the hopeless lock would go on after one look.
	spins := func(calls int64) bool {
		*h = habit{failures: Hint{maxFailures}, calls: Hint{calls}}
		tries := 0
		return Spin(word, 1, OneAside, func() bool { tries++; return tries == 2 })
	}
	invitation.Set(0)
	word.Store(1)
	spins(spinEvery - 1)
	word.Store(0)
	locktest.Equal(t, "whether the caller after a failed retry spins", spins(0), false)
	locktest.Equal(t, "whether a retry spins", spins(spinEvery-1), true)
	locktest.Equal(t, "whether the caller after it spins", spins(0), true)
	locktest.Equal(t, "whether a third does", spins(0), false)
}

func TestACallerThatKeepsOthersOutHasAHabitOfItsOwn(t *testing.T) {
	if !CanSpin() {
		t.Skip("nobody spins on one processor")
	}
	others, own := habitOf(word), habitAt(uintptr(unsafe.Pointer(word))+1)
	*others, *own = habit{}, habit{}
	word.Store(1)
	for range maxFailures {
		Spin(word, 1, NoneAside, func() bool { return true })
	}
	locktest.Equal(t, "its failures", own.failures.Get(), maxFailures)
	locktest.Equal(t, "its rush", own.rush.Get(), 0)
	locktest.Equal(t, "the others' failures", others.failures.Get(), 0)
}

func TestEachFurtherCallerStandsAsideForLonger(t *testing.T) {
	for others, want := range map[uint64]time.Duration{0: asideFor, 3: 4 * asideFor, 100: maxAside * asideFor} {
		var h habit
		var paused time.Duration
		h.aside.Store(others)
		h.standAside(AllAside, func(d time.Duration) { paused += d })
		locktest.Equal(t, "its pause", paused, want)
		locktest.Equal(t, "those that still stand aside", h.aside.Load(), others)
	}
}

func TestOnlyOneCallerThatCanSleepStandsAside(t *testing.T) {
	if !CanSpin() {
		t.Skip("nobody spins on one processor")
	}
	h := habitOf(word)
	spin := func(who Aside) bool {
		h.rush.Set(maxRush)
		return Spin(word, 1, who, func() bool { return true })
	}
	word.Store(0)
	h.aside.Store(1)
	locktest.Equal(t, "whether a second caller spins", spin(OneAside), false)
	locktest.Equal(t, "whether one that can't sleep spins", spin(AllAside), true)
	h.aside.Store(0)
	for range 2 {
		locktest.Equal(t, "whether a lone caller spins", spin(OneAside), true)
	}
}
