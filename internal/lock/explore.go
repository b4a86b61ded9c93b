//go:build explore

package lock

import (
	"fmt"

	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Ripen stands in for the thousands of acquisitions that earn a cheaper mode,
// and does nothing unless l is free, unbiased and unwanted. The next one finds
// that l has earned a light release, and a bias too if it is made by solo.
func (l *Lock) Ripen(solo sys.ID) {
	const most = streaksToBias << maxLosses
	q := l.latch()
	defer q.Unlock()
	w := l.load()
	if q.Empty() && !w.Is(mark.HoldsMask|mark.Biased) && l.swap(w, (mark.Owned(solo)|w&mark.Light).WithStreak(mark.MaxStreak)) {
		l.ownRecord().history.Set(history{solo: most, calm: most})
	}
}

// Residue describes what is wrong with l if it should be idle, or returns nil.
func (l *Lock) Residue() error {
	v := l.Inspect()
	switch {
	case v.Holds+v.Entering+v.Waiting != 0 || v.Word.Is(mark.Inflated|mark.Wake):
		return fmt.Errorf("the lock is not idle: holds %d, entering %d, waiting %d, word %v", v.Holds, v.Entering, v.Waiting, v.Word)
	case l.watched():
		return fmt.Errorf("a watcher is left behind; word %v", v.Word)
	case !v.Word.Is(mark.Biased) && l.liveRecord() != nil:
		return fmt.Errorf("the record favours someone, but the word is %v", v.Word)
	}
	return nil
}
