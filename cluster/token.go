package cluster

import (
	"context"
	"fmt"
)

// A token is a revision of etcd's at which the process held the key. Any such revision
// will do, since the next entry holds the key only after ours has been removed.
//
// Once a writing section has seen a token, that token is spent for every other section,
// because the first may have left a write on its way. The next needs a higher revision.
// A writer that passes the key on fetches it beforehand (see readyToPass). Around a
// re-entry it is fetched on demand, so that a call which asks for no token costs nothing,
// and leaves the token of the section around it as it was.

// currentToken carries out [Hold.Token].
func (s *section) currentToken() int64 {
	for {
		token, spent := s.takeToken()
		if spent == nil {
			return token
		}
		if err := s.replaceToken(spent); err != nil {
			s.fail(err)
			return 0
		}
	}
}

// takeToken returns the highest of the keys' tokens, and raises the others to it so that
// none seems to fall later. If that token is spent for one of the keys, it returns that
// key's monitor instead.
//
// The token goes to each key's innermost section, whichever Hold was asked, since a
// nested function can use the Hold of the one around it.
func (s *section) takeToken() (token int64, spent *monitor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return s.token, nil
	}
	if s.failure != nil {
		return 0, nil // A store has refused its read, so it must refuse a write that rests on that.
	}
	for _, lv := range s.levels { // Every section locks them in the order of their keys.
		lv.mu.Lock()
		defer lv.mu.Unlock()
		if lv.yielded {
			// A higher token could overtake whoever has this key now, and the old one is spent.
			return 0, nil
		}
		token = max(token, lv.token)
	}
	own := true
	for _, lv := range s.levels {
		if lv.reading {
			continue
		}
		if token == lv.given && lv.givenTo != lv.innermost() {
			return 0, lv.monitor
		}
		own = own && lv == lv.innermost()
	}
	for _, lv := range s.levels {
		lv.token, lv.given, lv.givenTo = token, token, lv.innermost()
	}
	if own {
		s.token = token
	}
	return token, nil
}

// reserveToken lets a section that is ending, and never asked for its token, still tell
// it afterwards. It does so only where no other section would have to pay for a new one.
func (s *section) reserveToken() {
	for _, lv := range s.levels {
		if !lv.reading && (lv.reentered || s.locks.lines.callers(lv.key) > 1) {
			return
		}
	}
	s.takeToken()
}

// replaceToken gives m a token that isn't spent, unless s has ended or m's key is yielded.
func (s *section) replaceToken(m *monitor) error {
	if !s.pin() {
		return nil
	}
	defer s.release()
	lagging, cancel := s.lease.following(s, s.lease.grace)
	defer cancel()
	err := m.replaceToken(lagging)
	switch {
	case err == nil:
		return nil
	case s.lease.err() != nil:
		return s.lease.err()
	case isRefusal(err):
		return fmt.Errorf("%w: the section needs a new token: %w", ErrLost, err)
	}
	return fmt.Errorf("%w: the section needs a new token, and ended before etcd answered", ErrLost)
}

func (m *monitor) replaceToken(ctx context.Context) error {
	m.busy.Lock()
	defer m.busy.Unlock()
	m.mu.Lock()
	p, yielded, given := m.place, m.yielded, m.given
	m.mu.Unlock()
	if yielded {
		return nil
	}
	revision, err := p.entry.revisionAbove(ctx, given)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.token = max(m.token, revision)
	return err
}

// revisionAbove returns a revision above floor at which e held its key. If nothing has
// been written to etcd since floor, it writes e again, which leaves e's place as it is.
func (e *entry) revisionAbove(ctx context.Context, floor int64) (int64, error) {
	revision, err := e.confirm(ctx)
	if err != nil || revision > floor {
		return revision, err
	}
	resp, err := e.whileHeld(ctx, e.put(e.lease.label))
	if err != nil {
		return 0, err
	}
	return resp.Header.Revision, nil
}
