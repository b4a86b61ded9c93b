package cluster

import (
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// guardAfter is how long a key is held before we watch for its entry's removal.
// Most holds are over by then, and save the cost of a watch.
const guardAfter = 100 * time.Millisecond

// guardBatch is how many entries one request looks for. etcd's default limit is 128.
const guardBatch = 64

// A guard ends the lease if an entry vanishes while it holds its key. Only a
// revocation or a deletion by hand does that while our own clock says that all is
// well. An idle guard has no goroutine, and makes no request.
type guard struct {
	name string

	mu       sync.Mutex
	off      bool
	listener *listener
}

// guard starts a guard for e, which lasts until e.unguard is called.
func (e *entry) guard() {
	s, g := e.lease, &guard{name: e.name}
	timer := time.AfterFunc(guardAfter, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if !g.off {
			g.listener = s.watches.listen(g.name, func(live bool) {
				if live {
					s.suspect(g)
				}
			})
		}
	})
	e.unguard = func() {
		timer.Stop()
		g.mu.Lock()
		defer g.mu.Unlock()
		if !g.off && g.listener != nil {
			g.listener.stop()
		}
		g.off = true
	}
}

func (g *guard) on() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.off
}

// suspects are the guards whose entries are to be looked for.
type suspects struct {
	mu      sync.Mutex
	guards  map[*guard]bool
	looking bool // a goroutine is working through them
}

// suspect has g's entry looked for in etcd. A watch can't show that the entry was deleted
// before the watch began, so only a read decides.
func (s *lease) suspect(g *guard) {
	s.suspects.mu.Lock()
	defer s.suspects.mu.Unlock()
	if !s.suspects.looking {
		s.suspects.guards, s.suspects.looking = make(map[*guard]bool), true
		go s.lookForSuspects()
	}
	s.suspects.guards[g] = true
}

// next returns the next batch. If it is empty, the caller has stopped looking.
func (ss *suspects) next() (batch []*guard) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for g := range ss.guards {
		delete(ss.guards, g)
		batch = append(batch, g)
		if len(batch) == guardBatch {
			break
		}
	}
	if len(batch) == 0 {
		ss.guards, ss.looking = nil, false
	}
	return batch
}

// lookForSuspects ends the lease if a suspect's entry is gone, and returns when no suspect
// is left.
func (s *lease) lookForSuspects() {
	for batch := s.suspects.next(); len(batch) > 0; batch = s.suspects.next() {
		var t txn
		for _, g := range batch {
			t.then = append(t.then, clientv3.OpGet(g.name, clientv3.WithCountOnly()))
		}
		resp, _, err := s.commit(s.ctx, t)
		if err != nil {
			continue // The release, or the next renewal, will find out.
		}
		for i, g := range batch {
			// A release turns the guard off before it removes the entry. So if the guard is
			// still on after the read, the removal was not ours.
			if resp.Responses[i].GetResponseRange().Count == 0 && g.on() {
				s.end(errDeleted)
			}
		}
	}
}
