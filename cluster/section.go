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

	caller   context.Context
	locks    *Locks
	lease    *lease
	outer    *section // the innermost one of locks that caller derives from
	monitors []*monitor

	goroutine int64 // the one that called Do; it has no say in who owns a hold

	mu    sync.Mutex
	ended bool
	token int64 // the last one seen
}

// noGoroutine is the goroutine of an Acquire, whose hold may move to any.
const noGoroutine = -1

// sectionOf is the context key for the innermost section of a Locks.
type sectionOf struct{ locks *Locks }

func (s *section) Value(key any) any {
	if key == (sectionOf{s.locks}) {
		return s
	}
	return s.Context.Value(key)
}

// Err doesn't rely on timers having run, so it is right straight after a pause.
func (s *section) Err() error {
	if err := s.lease.err(); err != nil {
		s.cancel(err)
	}
	return s.Context.Err()
}

// begin returns a section that has claims, which are in order.
func (l *Locks) begin(ctx context.Context, claims []claim, mode mode, goroutine int64) (*section, error) {
	outer, _ := ctx.Value(sectionOf{l}).(*section)
	if err := outer.lostAny(claims); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, c := range claims {
		if !c.reading && outer.reads(c.key) {
			return nil, errUpgrade(c.key)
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

	s := &section{locks: l, lease: lease, outer: outer, goroutine: goroutine}
	s.bind(ctx)
	if err := s.take(claims, mode); err != nil {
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

func (s *section) take(claims []claim, mode mode) error {
	for _, c := range claims {
		m := s.reenter(c.key)
		if m == nil {
			var err error
			if m, err = enter(s, c, mode); err != nil {
				return err
			}
		} else if m.lease != s.lease {
			// One of the two has ended, so their tokens mustn't be mixed.
			m.forget(s)
			m.release(m.lease.ctx)
			return cmp.Or(m.lease.err(), s.lease.err())
		}
		s.monitors = append(s.monitors, m)
	}
	s.currentToken() // while every key is held
	if err := s.lease.err(); err != nil {
		return err
	}
	return s.caller.Err()
}

// find returns the section's monitor for key, if it has one and hasn't ended.
// The caller holds s.mu.
func (s *section) find(key string) *monitor {
	i, ok := slices.BinarySearchFunc(s.monitors, key, func(m *monitor, key string) int { return strings.Compare(m.key, key) })
	if !ok || s.ended {
		return nil
	}
	return s.monitors[i]
}

// reenter adds a hold on key if a section around s has one. It looks no further
// than one that has ended, whose context must give no re-entry at all.
func (s *section) reenter(key string) *monitor {
	for outer := s.outer; outer != nil; outer = outer.outer {
		outer.mu.Lock()
		m, ended := outer.find(key), outer.ended
		ok := m != nil && m.retain(s)
		outer.mu.Unlock()
		if ok {
			return m
		}
		if ended {
			break
		}
	}
	return nil
}

// reads reports whether re-entering key inside s would give only a reader's hold.
func (s *section) reads(key string) bool {
	for ; s != nil; s = s.outer {
		s.mu.Lock()
		m, ended := s.find(key), s.ended
		s.mu.Unlock()
		if ended || m != nil && m.reading {
			return !ended
		}
	}
	return false
}

// encloses reports whether inner is s, or was begun with a context derived from it.
func (s *section) encloses(inner *section) bool {
	for inner != nil && inner != s {
		inner = inner.outer
	}
	return inner == s
}

// lost returns an error if s has lost any of its keys.
func (s *section) lost() error {
	err := s.lease.err()
	for _, m := range s.monitors {
		err = cmp.Or(err, m.forfeited())
	}
	return err
}

// lostAny returns an error if s, or a section around it, has lost a claim's key.
func (s *section) lostAny(claims []claim) error {
	for ; s != nil; s = s.outer {
		if s.lost() == nil {
			continue
		}
		for _, c := range claims {
			s.mu.Lock()
			m := s.find(c.key)
			s.mu.Unlock()
			if m == nil {
				continue
			}
			if err := cmp.Or(s.lease.err(), m.forfeited()); err != nil {
				return err
			}
		}
	}
	return nil
}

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
	s.currentToken()
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	s.unlink()
	s.cancel(lost)
	for _, m := range s.monitors {
		m.forget(s)
	}
	s.release()
	// These two may have come about at any time before the release found them
	// out. Any other end that comes after the section takes nothing from it.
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
	for _, m := range s.monitors {
		m.pin()
	}
	return true
}

func (s *section) release() {
	lagging, cancel := s.lease.following(s.caller, s.lease.grace)
	defer cancel()
	for _, m := range slices.Backward(s.monitors) {
		m.release(lagging)
	}
}

// currentToken returns the highest of the keys' tokens, and raises the others to
// it so that none seems to fall later. A key that a wait has yielded can't be
// raised, and holds the token back.
func (s *section) currentToken() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		highest := s.token
		for _, m := range s.monitors {
			highest = max(highest, m.raise(highest))
		}
		common := highest
		for _, m := range s.monitors {
			common = min(common, m.raise(highest))
		}
		s.token = max(s.token, common)
	}
	return s.token
}
