package cluster

import "time"

const TurnSections = turnSections

// SetGrace lets a test on a slow machine tell a slow etcd from a silent one.
func (l *Locks) SetGrace(d time.Duration) { l.grace = d }

// Callers returns how many of l's calls hold key or wait for it.
func (l *Locks) Callers(key string) int {
	l.lines.mu.Lock()
	defer l.lines.mu.Unlock()
	if ln := l.lines.byKey[key]; ln != nil {
		return ln.callers
	}
	return 0
}

// Residue counts what l keeps for keys, which is nothing at rest.
func (l *Locks) Residue() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines.mu.Lock()
	defer l.lines.mu.Unlock()
	n := len(l.lines.byKey) + l.lines.front.Len()
	if s := l.current; s != nil && s.err() == nil {
		s.names.mu.Lock()
		defer s.names.mu.Unlock()
		n += len(s.names.claimed)
	}
	return n
}

// Sweep does now what the lease does after each renewal.
func (l *Locks) Sweep() { l.lease().sweep() }

// Renew renews the lease now.
func (l *Locks) Renew() error {
	_, err := l.lease().renew()
	return err
}

func (l *Locks) lease() *lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}
