package cluster

import (
	"container/list"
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

// staleAfter is how long after etcd has confirmed an entry the entry may be passed to the
// next caller without asking again. It is about the least time in which anybody could revoke
// a lease and hear back, so only a run of very short sections goes without asking.
const staleAfter = 200 * time.Microsecond

// lines holds the process's callers, by key. A caller takes three steps:
//
//	advance  to the front of the line, in order of arrival
//	win      the key in etcd
//	admit    itself, once no section of this process is in the way
//
// A writer stays at the front until it leaves. A reader steps aside as soon as it
// has an entry, so that the next caller can queue in etcd too. The last step has
// to wait only after a loss, when etcd no longer keeps our sections apart.
type lines struct {
	// admitted is held for a writer's section. Being a lock of the library's, it
	// also shows the section to the library's diagnostics.
	admitted synchronized.Keyed[string]
	showKeys bool

	mu    sync.Mutex // guards every line, turnstile and count of sharers
	byKey map[string]*line
}

// A line is the process's callers for one key, holders included.
type line struct {
	callers int
	front   turnstile
	share   *share // the newest, which the next reader may be able to join

	writing bool // a writer has been admitted
	readers int  // the number of readers that have been admitted

	queued  list.List // of the places that wait in etcd, oldest first
	standIn *standIn
}

// A demand is what a call wants of one key.
type demand struct {
	key     string
	reading bool
}

// A place is one caller's standing in a line.
type place struct {
	demand
	sleeper
	lines *lines
	line  *line

	entry   *entry // the entry that the caller must pass on or remove, if any
	share   *share // for a reader, the share that entry belongs to
	offer   *share // a share that counts the reader already, and that it has yet to join or leave
	dismiss func() // undoes admit
	blocker string // who is ahead in etcd, while the place is in line.queued
}

// join gives a caller a place in the line for c's key, and makes that line if need be.
func (ls *lines) join(c demand, w sleeper) *place {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ln := ls.byKey[c.key]
	if ln == nil {
		if ls.byKey == nil {
			ls.byKey = make(map[string]*line)
		}
		ln = new(line)
		ls.byKey[c.key] = ln
	}
	ln.callers++
	return &place{demand: c, sleeper: w, lines: ls, line: ln}
}

// callers returns how many places key's line has, its holders' included.
func (ls *lines) callers(key string) int {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ln := ls.byKey[key]; ln != nil {
		return ln.callers
	}
	return 0
}

// locked calls f under the lines' lock.
func (p *place) locked(f func()) {
	p.lines.mu.Lock()
	defer p.lines.mu.Unlock()
	f()
}

// update is like locked, for an f that changes who is in the way. It drops the line's
// stand-in, which names the one who was.
func (p *place) update(f func()) {
	p.locked(func() {
		f()
		p.line.dropStandIn()
	})
}

// until waits for ready, which it calls under the lines' lock. Whoever makes it
// true must ring p's bell.
func (p *place) until(ctx context.Context, ready func() bool) error {
	for {
		var done bool
		p.locked(func() { done = ready() })
		if done {
			return nil
		}
		if err := p.sleep(ctx, p.sleepInSight); err != nil {
			return err
		}
	}
}

// take takes the three steps that [lines] lists. Requests to etcd are made with lagging,
// which outlasts ctx, so that the caller learns what came of them.
func (p *place) take(ctx, lagging context.Context, s *lease, mode mode) error {
	arrived := time.Now()
	err := p.advance(ctx, mode)
	switch {
	case err != nil:
	case p.reading:
		err = p.winShared(ctx, lagging, s, arrived)
	default:
		err = p.win(ctx, lagging, s, mode)
	}
	if err != nil {
		return err
	}
	return p.admit(ctx, mode)
}

// advance takes p to the front, where a writer may find an entry passed to it.
func (p *place) advance(ctx context.Context, mode mode) error {
	if mode == blocking {
		return p.pass(ctx, &p.line.front)
	}
	err := ErrBusy
	p.locked(func() {
		if p.line.front.holder == nil && p.line.readers == 0 {
			p.line.front.holder, err = p, nil
		}
	})
	return err
}

// win gets the key in etcd for p, a writer at the front.
func (p *place) win(ctx, lagging context.Context, s *lease, mode mode) (err error) {
	if p.entry != nil && p.entry.lease != s {
		// One of the two leases has ended. If it is ours, lagging has too.
		p.dropEntry(lagging)
	}
	if err := s.err(); err != nil {
		return err
	}
	if p.entry == nil {
		p.entry, err = s.enqueue(lagging, p.demand, mode)
		if err != nil {
			return err
		}
	}
	switch {
	case p.entry.holds():
	case mode == blocking:
		err = p.await(ctx, lagging)
	default:
		err = ErrBusy // The try has adopted a stray entry, which isn't the oldest.
	}
	if err == nil {
		p.entry.sections++
	}
	return err
}

// await waits until p's entry holds the key, or ctx ends. Its reads are made with
// lagging, so that however briefly each caller waits, one of them learns that the
// entry holds the key, and the process's turn begins and so ends.
func (p *place) await(ctx, lagging context.Context) error {
	e := p.entry
	var listed *list.Element
	p.update(func() { listed = p.line.queued.PushBack(p) })
	defer p.update(func() { p.line.queued.Remove(listed) })
	return e.lease.watches.await(e.dir, p.bell, func() error { return p.sleep(ctx, p.sleepInSight) }, func() ([]string, error) {
		q, err := e.lease.readQueue(lagging, e.key, e.reading)
		if err != nil {
			return nil, err
		}
		ahead, err := e.locate(q)
		if ahead == nil {
			return nil, err
		}
		if blocker := q.describe(ahead); blocker != p.blocker {
			p.update(func() { p.blocker = blocker })
		}
		return []string{string(ahead.Key), e.name}, nil
	})
}

// admit waits until p's section would overlap none of this process's that it must not.
func (p *place) admit(ctx context.Context, mode mode) (err error) {
	var release func()
	if mode == blocking {
		release, err = p.lines.admitted.Acquire(ctx, p.key)
	} else if r, ok := p.lines.admitted.TryAcquire(p.key); ok {
		release = r
	} else {
		err = ErrBusy
	}
	if err != nil {
		return err
	}
	ln := p.line
	if p.reading {
		p.update(func() { ln.readers++ })
		release()
		p.dismiss = func() {
			p.update(func() {
				ln.readers--
				if ln.readers == 0 && ln.front.holder != nil {
					ln.front.holder.bell.ring()
				}
			})
		}
		return nil
	}
	if err := p.until(ctx, func() bool { return ln.readers == 0 }); err != nil {
		release()
		return err
	}
	p.update(func() { ln.writing = true })
	p.dismiss = func() {
		p.update(func() { ln.writing = false })
		release()
	}
	return nil
}

// leave takes p out of the line. A writer's entry goes to the next caller if it
// may, even one that is still queued: otherwise callers with short deadlines might
// never get the key.
func (p *place) leave(ctx context.Context) {
	if p.dismiss != nil {
		p.dismiss()
	}
	switch {
	case p.offer != nil:
		p.leaveShare(ctx, p.offer, false)
	case p.share != nil:
		p.leaveShare(ctx, p.share, p.dismiss != nil)
	case p.entry != nil:
		if !p.handOver(ctx) {
			p.dropEntry(ctx)
		}
	}
	p.locked(func() {
		p.line.front.leave(p)
		p.line.callers--
		if p.line.callers == 0 {
			p.line.dropStandIn()
			delete(p.lines.byKey, p.key)
		}
	})
}

func (p *place) dropEntry(ctx context.Context) {
	if p.entry != nil {
		p.entry.remove(ctx)
		p.entry = nil
	}
}

// handOver gives the front and p's entry to the next caller, if that is a writer.
func (p *place) handOver(ctx context.Context) (done bool) {
	front := &p.line.front
	writerIsNext := func() bool { return front.next() != nil && !front.next().reading }
	p.locked(func() { done = writerIsNext() })
	if !done {
		return false
	}
	if !readyToPass(ctx, p.entry) {
		return false
	}
	// The next caller may have given up while etcd was asked, so look again.
	p.locked(func() {
		done = writerIsNext()
		if done {
			front.next().entry, p.entry = p.entry, nil
			front.leave(p)
		}
	})
	return done
}

// readyToPass reports whether e can go to the next writer. If so, it has made sure that e's
// token is good for that writer, which may take a request to etcd.
func readyToPass(ctx context.Context, e *entry) bool {
	var spent int64
	switch {
	case e.created == 0 || e.lease.err() != nil:
		return false
	case !e.holds():
		return true
	case e.sections >= turnSections || time.Since(e.since) >= turnTime:
		return false
	case e.spent:
		spent = e.token
	case time.Since(e.confirmed) < staleAfter:
		return true
	}
	revision, err := e.revisionAbove(ctx, spent)
	if err != nil {
		return false
	}
	e.token, e.spent, e.confirmed = max(e.token, revision), false, time.Now()
	return true
}
