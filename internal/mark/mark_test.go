package mark

import (
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

const lastID = sys.ID(1<<sys.IDBits - 1)

func TestFieldsFillTheWordWithoutOverlap(t *testing.T) {
	var all Word
	for _, field := range []Word{HoldsMask, Biased, Inflated, Wake, Light, Mixed, Waiting, StreakMask, Owned(lastID)} {
		locktest.Equal(t, "the overlap", all&field, 0)
		all |= field
	}
	locktest.Equal(t, "the union", all, ^Word(0))
}

func TestSettersLeaveOtherFieldsAlone(t *testing.T) {
	for _, w := range []Word{0, ^Word(0)} {
		for _, n := range []int{0, 1, Spilled - 1, Spilled, Spilled + 1, 1 << 24} {
			locktest.Equal(t, "Holds", w.WithHolds(n).Holds(), min(n, Spilled))
			locktest.Equal(t, "Held", w.WithHolds(n).Held(), n > 0)
			locktest.Equal(t, "the rest", (w.WithHolds(n)^w)&^HoldsMask, 0)
		}
		for _, n := range []int{0, MaxStreak - 1, MaxStreak} {
			locktest.Equal(t, "Due", w.WithStreak(n).Due(), n == MaxStreak)
			locktest.Equal(t, "the rest", (w.WithStreak(n)^w)&^StreakMask, 0)
		}
	}
}

// IDs pass 32 bits within a day on a busy server.
func TestEnteredTellsWideIDsApart(t *testing.T) {
	ids := []sys.ID{1, 1<<32 + 1, lastID}
	for _, last := range ids {
		for _, id := range ids {
			want := (Owned(id) | Light).WithStreak(MaxStreak).WithHolds(1)
			if id != last {
				want |= Mixed
			}
			locktest.Equal(t, "the word", (Owned(last) | Light).WithStreak(MaxStreak-1).Entered(id), want)
			locktest.Equal(t, "Owner", want.Owner(), id)
		}
	}
}

func TestStringLabelsEachField(t *testing.T) {
	got := (Owned(77) | Light | Inflated).WithStreak(9).WithHolds(3).String()
	if want := "owner:77 streak:9 waiting:0 mixed:0 light:1 wake:0 inflated:1 biased:0 holds:3"; !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}
