package cluster

import (
	"context"
	"fmt"
)

// yield takes m's place for a wait on by's Hold, made with ctx. It refuses if that would
// leave a section running without the key, unless the Hold or ctx is from inside that section.
func (m *monitor) yield(ctx context.Context, by *section) (*place, error) {
	caller := by.locks.sectionOf(ctx)
	m.busy.Lock()
	defer m.busy.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.place
	switch {
	case p == nil || m.levels.Len() == 0:
		return nil, errNotHeld
	case m.forfeit != nil:
		return nil, m.forfeit
	case m.beside:
		return nil, errBeside
	case !m.innermost().section.encloses(by) && !m.innermost().section.encloses(caller):
		return nil, errShared
	}
	m.place, m.yielded = nil, true
	m.away, m.back = context.WithCancel(context.Background())
	// A call that waits for its turn can now get the key from the line, and notify us.
	m.eachLevel((*level).wakeNext)
	return p, nil
}

// eachLevel calls f for every level. The caller holds m.mu.
func (m *monitor) eachLevel(f func(*level)) {
	for listed := m.levels.Front(); listed != nil; listed = listed.Next() {
		f(listed.Value.(*level))
	}
}

// wait gives up the key until a notification or the end of ctx, and takes it
// back. The key is held afterwards unless the error matches ErrLost. The caller has
// pinned m.
func (m *monitor) wait(ctx context.Context, by *section) (notified bool, err error) {
	p, err := m.yield(ctx, by)
	if err != nil {
		return false, err
	}
	s := m.lease
	if err := s.err(); err != nil {
		return false, m.resume(p, err)
	}
	w, kept, err := p.entry.becomeWaiter(s.layout.waitSet(m.key))
	if kept {
		if lost := m.resume(p, nil); lost != nil {
			return false, lost
		}
		return false, err
	}
	if err == nil {
		p.entry = nil
		p.leave(s.ctx)
		notified, err = w.await(ctx)
		p = m.lines.join(m.demand, newSleeper(nil))
		err = p.regain(ctx, s, err)
	}
	if err != nil {
		p.dropEntry(s.ctx) // This comes first, so that no late attempt makes the waiter again.
		_, _, _ = w.discard(s.ctx)
	} else {
		err = w.finish(p.entry, notified)
		if err != nil {
			p.dropEntry(s.ctx)
		}
	}
	if err := m.resume(p, err); err != nil {
		return false, err
	}
	return notified, nil
}

// regain takes the key back for p, unless the wait has failed already. It sits out
// an alarm for as long as ctx lasts. Even without the key, the rest of the section
// must exclude the process's other sections, so p is admitted whatever happens.
func (p *place) regain(ctx context.Context, s *lease, failed error) error {
	must(p.advance(context.Background(), blocking))
	if failed == nil {
		failed = s.despiteAlarms(ctx, func() error {
			err := p.win(s.ctx, s.ctx, s, blocking)
			if err != nil {
				p.dropEntry(s.ctx)
			}
			return err
		})
	}
	must(p.admit(context.Background(), blocking))
	return failed
}

// must checks a step that was taken with no deadline. Such a step can't fail, since this
// package's waits are never a deadlock's victim.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// resume ends a wait, with p in place. If the wait failed, the key is forfeit: the
// sections that count on it are cancelled, and the lease's other holds go on.
func (m *monitor) resume(p *place, failed error) (lost error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.place = p
	m.back()
	if err := m.lease.err(); err != nil {
		return err
	}
	if failed == nil {
		m.token, m.yielded = max(m.token, p.entry.token), false
		return nil
	}
	m.forfeit = fmt.Errorf("%w: in Wait: %w", ErrLost, failed)
	m.eachLevel(func(lv *level) {
		lv.section.cancel(m.forfeit)
		lv.wakeNext()
	})
	return m.forfeit
}
