package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized"
)

// A process's turn at a key ends with the section that reaches either limit. Its
// next caller then goes to the back of the queue in etcd.
const (
	turnSections = 64
	turnTime     = 25 * time.Millisecond
)

// staleAfter is how long etcd's word that an entry exists is good for passing
// it on. It is about the least time in which anybody could revoke a lease and
// hear back, so only a run of very short sections goes without asking.
const staleAfter = 200 * time.Microsecond

// lines holds the process's callers, by key. The one at the front of a line
// holds the key in front, and is the only one to deal with etcd.
type lines struct {
	front synchronized.Keyed[string]

	mu    sync.Mutex
	byKey map[string]*line
}

type line struct {
	callers int    // the one at the front included
	passed  *entry // left for the next one to reach the front
}

// A place is one caller's standing in a line.
type place struct {
	lines  *lines
	key    string
	line   *line
	unlock func() // set at the front
	entry  *entry // what the caller answers for, if anything
}

func (ls *lines) join(key string) *place {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ln := ls.byKey[key]
	if ln == nil {
		if ls.byKey == nil {
			ls.byKey = make(map[string]*line)
		}
		ln = new(line)
		ls.byKey[key] = ln
	}
	ln.callers++
	return &place{lines: ls, key: key, line: ln}
}

// advance takes p to the front, where it takes over any entry left for it.
func (p *place) advance(ctx context.Context, mode mode) error {
	var unlock func()
	var err error
	if mode == blocking {
		unlock, err = p.lines.front.Acquire(ctx, p.key)
	} else if release, ok := p.lines.front.TryAcquire(p.key); ok {
		unlock = release
	} else {
		err = ErrBusy
	}
	if err != nil {
		return err
	}
	p.lines.mu.Lock()
	defer p.lines.mu.Unlock()
	p.unlock, p.entry, p.line.passed = unlock, p.line.passed, nil
	return nil
}

// win gets the key in etcd for p, which is at the front. Requests are made with
// lagging, which outlasts ctx so that we learn what came of them.
func (p *place) win(ctx, lagging context.Context, s *lease, mode mode) (err error) {
	if p.entry != nil && p.entry.lease != s {
		// One of the two leases has ended. If it is ours, lagging has too.
		p.entry.remove(lagging)
		p.entry = nil
	}
	if err := s.err(); err != nil {
		return err
	}
	if p.entry == nil {
		if p.entry, err = s.enqueue(lagging, p.key, mode); err != nil {
			return err
		}
	}
	switch {
	case p.entry.holds():
	case mode == blocking:
		err = p.entry.await(ctx, lagging)
	default:
		if _, err = p.entry.look(lagging); err == nil && !p.entry.holds() {
			err = ErrBusy
		}
	}
	return err
}

// leave takes p out of the line. Its entry goes to the next caller if it may,
// even one that is still queued: otherwise callers with short deadlines might
// never get the key.
func (p *place) leave(ctx context.Context) {
	if p.unlock != nil {
		defer p.unlock()
	}
	e := p.entry
	if e != nil && !(p.followed() && mayPass(ctx, e)) {
		e.remove(ctx)
		e = nil
	}
	if unwanted := p.exit(e); unwanted != nil {
		unwanted.remove(ctx)
	}
}

func mayPass(ctx context.Context, e *entry) bool {
	switch {
	case e.created == 0 || e.lease.err() != nil:
		return false
	case !e.holds():
		return true
	case e.sections >= turnSections || time.Since(e.since) >= turnTime:
		return false
	}
	return time.Since(e.confirmed) < staleAfter || e.confirm(ctx) == nil
}

func (p *place) followed() bool {
	p.lines.mu.Lock()
	defer p.lines.mu.Unlock()
	return p.line.callers > 1
}

// exit leaves pass, if any, for the next caller. If there is none, it returns
// the entry that was left, by p or before.
func (p *place) exit(pass *entry) (unwanted *entry) {
	p.lines.mu.Lock()
	defer p.lines.mu.Unlock()
	if pass != nil {
		p.line.passed = pass
	}
	if p.line.callers--; p.line.callers > 0 {
		return nil
	}
	delete(p.lines.byKey, p.key)
	return p.line.passed
}
