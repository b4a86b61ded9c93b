package cluster

import (
	"cmp"
	"container/list"
	"context"
	"errors"
)

// A level is one section's hold on a monitor. A writer's levels form a stack, and a call
// may re-enter only through the innermost. So the calls that share a section's context
// take turns, and each of them can be re-entered in its turn. Readers don't take turns.
//
// If a section ends while one inside it runs on, its level leaves the middle of the
// stack, and the levels below it still wait for that one.
type level struct {
	*monitor
	section   *section
	reentered bool // a section around it had the key already

	// The monitor's lock guards the rest.
	listed  *list.Element // in the monitor's levels; nil once the section has ended
	waiting list.List     // the bell of each call that waits to re-enter through this level
	standIn *standIn
}

// push gives by a hold on m. The caller holds m.mu, or has just made m.
func (m *monitor) push(by *section) *level {
	lv := &level{monitor: m, section: by, reentered: m.holds > 0}
	lv.listed = m.levels.PushBack(lv)
	m.holds++
	return lv
}

// innermost returns the level whose turn it is. The caller holds m.mu, and a level.
func (m *monitor) innermost() *level { return m.levels.Back().Value.(*level) }

// pop notes that lv's section no longer counts on the key. The caller must still
// release its hold.
func (lv *level) pop() {
	lv.mu.Lock()
	defer lv.mu.Unlock()
	lv.levels.Remove(lv.listed)
	lv.listed = nil
	lv.wakeNext()
	if lv.levels.Len() > 0 {
		lv.innermost().wakeNext()
	}
}

// wakeNext has the call that has waited longest look again. When that one stops waiting,
// it wakes the next. The caller holds lv.mu.
func (lv *level) wakeNext() {
	lv.standIn.drop()
	lv.standIn = nil
	if first := lv.waiting.Front(); first != nil {
		first.Value.(*bell).ring()
	}
}

// take gets c's key for s, from the section around s that has it, or else from the line.
func (s *section) take(c demand, mode mode) (*level, error) {
	for {
		outer := s.outer.holding(c.key)
		if outer == nil {
			return enter(s, s, c, mode)
		}
		if outer.lease != s.lease {
			// One of the two has ended, so their tokens mustn't be mixed.
			return nil, cmp.Or(outer.lease.err(), s.lease.err())
		}
		lv, away, err := outer.reenter(s, mode)
		if away != nil {
			lv, err = s.enterBeside(away, outer.demand, mode) // A reader inside a writer stays a writer.
		}
		if lv != nil || err != nil {
			return lv, err
		}
	}
}

// enterBeside gets c's key from the line, while a wait of the section around s has given
// it up. It returns nothing if that wait gets the key back first, because the section may
// then wait for s, and would never let it have the key except by re-entry.
func (s *section) enterBeside(away context.Context, c demand, mode mode) (*level, error) {
	ctx, cancel := context.WithCancel(s)
	defer cancel()
	defer context.AfterFunc(away, cancel)()
	lv, err := enter(ctx, s, c, mode)
	if err == nil {
		lv.beside = true
	} else if errors.Is(err, context.Canceled) && s.Err() == nil {
		err = nil
	}
	return lv, err
}

// reenter waits for by's turn, and returns its level. If a wait has given up the key, it
// returns a context that ends with that wait. If lv's section has ended, it returns nothing.
func (lv *level) reenter(by *section, mode mode) (inner *level, away context.Context, err error) {
	w := newSleeper(lv.lease.stats)
	defer func() { w.finish(err) }()
	lv.mu.Lock()
	defer lv.mu.Unlock()
	listed := lv.waiting.PushBack(w.bell)
	defer func() {
		first := lv.waiting.Front() == listed
		lv.waiting.Remove(listed)
		if first && inner == nil {
			lv.wakeNext()
		}
	}()
	for gaveUp := error(nil); ; {
		switch {
		case lv.forfeit != nil || gaveUp != nil:
			return nil, nil, cmp.Or(lv.lease.err(), lv.forfeit, gaveUp)
		case lv.listed == nil:
			return nil, nil, nil
		case lv.place == nil:
			return nil, lv.away, nil
		case lv.reading || lv == lv.innermost() && lv.waiting.Front() == listed:
			return lv.push(by), nil, nil
		case mode == trying:
			return nil, nil, ErrBusy
		}
		lv.mu.Unlock()
		gaveUp = w.sleep(by, lv.sleepInSight)
		lv.mu.Lock()
	}
}
