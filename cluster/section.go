package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A section is one call of Do or Acquire, and the context that owns its holds.
type section struct {
	context.Context
	cancel context.CancelCauseFunc
	unlink func() bool // stops the lease's end from cancelling it

	caller context.Context
	locks  *Locks
	lease  *lease
	outer  *section // the innermost section of locks that caller derives from, or nil
	levels []*level // in the order of their keys

	mu      sync.Mutex
	ended   bool
	token   int64 // the last token that it was given
	failure error // why it could be given no token
}

// A sectionKey is the context key for the innermost section of a Locks.
type sectionKey struct{ locks *Locks }

// sectionOf returns the innermost of l's sections that ctx derives from, or nil.
func (l *Locks) sectionOf(ctx context.Context) *section {
	s, _ := ctx.Value(sectionKey{l}).(*section)
	return s
}

func (s *section) Value(key any) any {
	if key == (sectionKey{s.locks}) {
		return s
	}
	return s.Context.Value(key)
}

// Err checks the lease against the clock. It doesn't rely on timers having run, so it is
// right straight after a pause.
func (s *section) Err() error {
	if err := s.lease.err(); err != nil {
		s.cancel(err)
	}
	return s.Context.Err()
}

// begin returns a section that has demands, which are in order.
func (l *Locks) begin(ctx context.Context, demands []demand, mode mode) (*section, error) {
	outer := l.sectionOf(ctx)
	if err := outer.lostAny(demands); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, c := range demands {
		if !c.reading && outer.reads(c.key) {
			return nil, errUpgrade
		}
	}
	lease, err := l.join()
	if err != nil {
		return nil, err
	}
	if err := lease.awaitGrant(ctx); err != nil {
		lease.leave()
		if errors.Is(err, ErrLost) {
			err = earlyLoss{err}
		}
		return nil, err
	}

	s := &section{locks: l, lease: lease, outer: outer}
	s.bind(ctx)
	if err := s.takeAll(demands, mode); err != nil {
		_ = s.end()
		return nil, err
	}
	return s, nil
}

// bind makes s a context that ends with caller or the lease.
func (s *section) bind(caller context.Context) {
	ctx, cancel := context.WithCancelCause(caller)
	s.caller, s.Context, s.cancel = caller, ctx, cancel
	s.unlink = context.AfterFunc(s.lease.ctx, func() { cancel(s.lease.err()) })
}

func (s *section) takeAll(demands []demand, mode mode) error {
	for _, c := range demands {
		lv, err := s.take(c, mode)
		if err != nil {
			return err
		}
		s.levels = append(s.levels, lv)
	}
	if err := s.lease.err(); err != nil {
		return err
	}
	return s.caller.Err()
}

// find returns the section's level for key, if it has one and hasn't ended, and
// whether it has ended.
func (s *section) find(key string) (lv *level, ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, ok := slices.BinarySearchFunc(s.levels, key, func(lv *level, key string) int { return strings.Compare(lv.key, key) })
	if !ok || s.ended {
		return nil, s.ended
	}
	return s.levels[i], false
}

// holding returns the level through which a call inside s, which may be nil, re-enters
// key. It looks no further than a section that has ended, whose context must give no
// re-entry at all.
func (s *section) holding(key string) *level {
	for ; s != nil; s = s.outer {
		if lv, ended := s.find(key); lv != nil || ended {
			return lv
		}
	}
	return nil
}

// reads reports whether re-entering key inside s would give only a reader's hold.
func (s *section) reads(key string) bool {
	lv := s.holding(key)
	return lv != nil && lv.reading
}

// encloses reports whether inner is s, or was begun with a context derived from it.
func (s *section) encloses(inner *section) bool {
	for inner != nil && inner != s {
		inner = inner.outer
	}
	return inner == s
}

// lost returns an error if s has lost any of its keys, or could be given no token.
func (s *section) lost() error {
	s.mu.Lock()
	failure := s.failure
	s.mu.Unlock()
	err := cmp.Or(s.lease.err(), failure)
	for _, lv := range s.levels {
		err = cmp.Or(err, lv.forfeited())
	}
	return err
}

// fail cancels s, and has it end with err.
func (s *section) fail(err error) {
	s.mu.Lock()
	s.failure = cmp.Or(s.failure, err)
	s.mu.Unlock()
	s.cancel(err)
}

// lostAny returns an error if s, or a section around it, has lost a demand's key.
func (s *section) lostAny(demands []demand) error {
	for ; s != nil; s = s.outer {
		if s.lost() == nil {
			continue
		}
		for _, c := range demands {
			lv, _ := s.find(c.key)
			if lv == nil {
				continue
			}
			if err := cmp.Or(s.lease.err(), lv.forfeited()); err != nil {
				return err
			}
		}
	}
	return nil
}

// run calls f and ends the section. If the hold was lost, the error says so whatever f
// returned.
func (s *section) run(f func(context.Context, *Hold) error) (err error) {
	defer func() {
		switch lost := s.end(); {
		case lost == nil || errors.Is(err, ErrLost):
		case err == nil || err == context.Canceled:
			err = lost
		case errors.Is(err, context.Canceled):
			// The loss is why f was cancelled, so it isn't a cancellation.
			err = fmt.Errorf("%w; the section returned: %v", lost, err)
		default:
			err = fmt.Errorf("%w; the section returned: %w", lost, err)
		}
	}()
	return f(s, &Hold{section: s})
}

// end releases the section's holds, and returns an error if they had been lost.
func (s *section) end() error {
	defer s.lease.leave()
	lost := s.lost()
	s.reserveToken()
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	s.unlink()
	s.cancel(lost)
	for _, lv := range s.levels {
		lv.pop()
	}
	s.release()
	// If the release has found the lease revoked or the entry deleted, that may have happened
	// while the section ran. Any other end of the lease came after the section was over.
	if err := s.lease.err(); err == errRevoked || err == errDeleted {
		return err
	}
	return lost
}

// pin adds a hold on each of the section's keys. If it succeeds, the caller
// must call release.
func (s *section) pin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return false
	}
	for _, lv := range s.levels {
		lv.pin()
	}
	return true
}

func (s *section) release() {
	lagging, cancel := s.lease.following(s.caller, s.lease.grace)
	defer cancel()
	for _, lv := range slices.Backward(s.levels) {
		lv.release(lagging)
	}
}
