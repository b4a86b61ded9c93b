package cluster

import (
	"context"
	"time"
)

const (
	TurnSections = turnSections
	MaxScopes    = maxScopes
)

// SetGrace lets a test on a slow machine tell a slow etcd from a silent one.
func (l *Locks) SetGrace(d time.Duration) { l.grace = d }

// SetHedgeAfter lets a test decide which requests are sent twice, however slow the machine.
func (l *Locks) SetHedgeAfter(d time.Duration) { l.hedgeAfter = d }

// Callers returns how many of l's calls hold key or wait for it.
func (l *Locks) Callers(key string) int { return l.lines.callers(key) }

// Turns returns how many calls wait to re-enter through the section that ctx is from.
func (l *Locks) Turns(ctx context.Context, key string) int {
	lv := l.sectionOf(ctx).holding(key)
	lv.mu.Lock()
	defer lv.mu.Unlock()
	return lv.waiting.Len()
}

// Placed returns how many of the callers are readers that have an entry, and so have
// left the front of the line.
func (l *Locks) Placed(key string) int {
	l.lines.mu.Lock()
	defer l.lines.mu.Unlock()
	ln := l.lines.byKey[key]
	if ln == nil || ln.share == nil || ln.front.holder != nil {
		return 0
	}
	return ln.callers
}

// Listeners returns how many holds and calls listen for deletions.
func (l *Locks) Listeners() (n int) {
	l.eachScope(func(sc *scope) {
		for _, listeners := range sc.listeners {
			n += len(listeners)
		}
	})
	return n
}

// Watching reports whether there are watches, and all are live.
func (l *Locks) Watching() bool {
	some, all := false, true
	l.eachScope(func(sc *scope) { some, all = true, all && sc.live })
	return some && all
}

func (l *Locks) eachScope(f func(*scope)) {
	if s := l.lease(); s != nil {
		s.watches.mu.Lock()
		defer s.watches.mu.Unlock()
		for _, sc := range s.watches.scopes {
			f(sc)
		}
	}
}

// Refusal returns etcd's refusal of the last renewal, if any.
func (l *Locks) Refusal() error {
	s := l.lease()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusal
}

// Residue counts what l keeps for keys, which is nothing at rest.
func (l *Locks) Residue() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines.mu.Lock()
	defer l.lines.mu.Unlock()
	n := len(l.lines.byKey) + l.lines.admitted.Len()
	if s := l.current; s != nil && s.err() == nil {
		s.names.mu.Lock()
		defer s.names.mu.Unlock()
		s.watches.mu.Lock()
		defer s.watches.mu.Unlock()
		n += len(s.names.claimed) + len(s.watches.scopes)
	}
	return n
}

// Sweep does now what the lease does four times in a TTL.
func (l *Locks) Sweep() { l.lease().sweep() }

// Renew renews the lease now.
func (l *Locks) Renew() error {
	s := l.lease()
	r, err := s.renew()
	if err == nil {
		s.extend(r)
	}
	return err
}

func (l *Locks) lease() *lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}
