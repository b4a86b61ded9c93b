package cluster

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// maxScopes is how many subjects get a watch of their own. The rest share one on
// the whole prefix, which also hears of every other key's releases.
const maxScopes = 16

// watches tells a lease's listeners of deletions in etcd. Its watches start from
// the present, so they need no history, which may have been compacted, and which
// etcd replays only every 100 ms. A listener looks for itself once its watch is live.
type watches struct {
	lease   *lease
	running sync.WaitGroup // the goroutines that keep and close streams

	mu      sync.Mutex
	started bool
	stream  *stream           // nil while none is open
	scopes  map[string]*scope // by prefix
}

// A scope is one watch, and those who listen to it.
type scope struct {
	prefix    string
	listeners map[string]map[*listener]bool // by subject
	live      bool
	cancel    context.CancelFunc // nil while there is no stream
}

// A listener hears of its subject: a name, or a directory with its final slash.
type listener struct {
	watches *watches
	scope   *scope
	subject string
	names   []string // if any, the only ones of interest

	// tell is called under the watches' lock: after a deletion, and when the watch
	// becomes live or ceases to be. It must not block.
	tell func(live bool)
}

func (w *watches) listen(subject string, tell func(live bool)) *listener {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.started && w.lease.ctx.Err() == nil {
		w.started = true
		w.running.Go(w.keep)
	}
	prefix := subject
	if w.scopes[prefix] == nil && len(w.scopes) >= maxScopes {
		prefix = w.lease.layout.all()
	}
	sc := w.scopes[prefix]
	if sc == nil {
		sc = &scope{prefix: prefix, listeners: make(map[string]map[*listener]bool)}
		w.scopes[prefix] = sc
		w.start(sc)
	}
	if sc.listeners[subject] == nil {
		sc.listeners[subject] = make(map[*listener]bool)
	}
	l := &listener{watches: w, scope: sc, subject: subject, tell: tell}
	sc.listeners[subject][l] = true
	if sc.live {
		tell(true)
	}
	return l
}

func (l *listener) stop() {
	w, sc := l.watches, l.scope
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(sc.listeners[l.subject], l)
	if len(sc.listeners[l.subject]) == 0 {
		delete(sc.listeners, l.subject)
	}
	if len(sc.listeners) == 0 {
		delete(w.scopes, sc.prefix)
		if sc.cancel != nil {
			sc.cancel()
		}
	}
}

// narrow sets the names of interest, and reports whether the watch is live.
func (l *listener) narrow(names []string) bool {
	l.watches.mu.Lock()
	defer l.watches.mu.Unlock()
	l.names = names
	return l.scope.live
}

// start starts sc's watch, if there is a stream. The caller holds w.mu.
func (w *watches) start(sc *scope) {
	st := w.stream
	if st == nil {
		return
	}
	var ctx context.Context
	ctx, sc.cancel = context.WithCancel(st.ctx)
	st.watching.Go(func() {
		st.watch(ctx, sc.prefix, func(resp clientv3.WatchResponse) {
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.stream == st {
				sc.hear(resp)
			}
		}, clientv3.WithPrefix())
	})
}

func (sc *scope) hear(resp clientv3.WatchResponse) {
	if resp.Created {
		sc.setLive(true)
	}
	for _, event := range resp.Events {
		name := string(event.Kv.Key)
		for _, subject := range []string{name, name[:strings.LastIndexByte(name, '/')+1]} {
			for l := range sc.listeners[subject] {
				if len(l.names) == 0 || slices.Contains(l.names, name) {
					l.tell(true)
				}
			}
		}
	}
}

func (sc *scope) setLive(live bool) {
	if sc.live == live {
		return
	}
	sc.live = live
	for _, listeners := range sc.listeners {
		for l := range listeners {
			l.tell(live)
		}
	}
}

// use moves every scope to st, which may be nil.
func (w *watches) use(st *stream) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stream = st
	for _, sc := range w.scopes {
		sc.setLive(false)
		sc.cancel = nil // The end of the old stream cancels the watch that was on it.
		w.start(sc)
	}
}

// keep keeps a stream open until the lease ends.
func (w *watches) keep() {
	s := w.lease
	pause, limit := retryPause, 2*s.patience()
	for {
		st, began := s.newStream(), time.Now()
		w.running.Go(st.run)
		if st.awaitOpen(limit) {
			limit = 2 * s.patience()
			w.use(st)
			st.supervise()
			w.use(nil)
		} else if context.Cause(st.ctx) == errSilent {
			limit *= 2 // A silent stream can only be left to finish, so don't pile them up.
		}
		if time.Since(began) > s.patience() {
			pause = retryPause
		} else if !isLearner(context.Cause(st.ctx)) {
			pause = min(2*pause, s.patience()) // Each new stream costs a login.
		}
		close(st.unused)
		if !sleep(s.ctx, pause) {
			return
		}
		s.sidestep(context.Cause(st.ctx))
	}
}

// awaitClose waits, for a while, until an ended lease's streams have closed.
func (w *watches) awaitClose() {
	w.mu.Lock() // Once this lock has been taken, listen starts nothing.
	started := w.started
	w.mu.Unlock()
	if !started {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		w.running.Wait()
		cancel()
	}()
	sleep(ctx, w.lease.patience())
}

// await calls look until it returns no names: once, and again whenever one of those
// that it returned may have been deleted. In between it calls sleep, which must
// return when b rings. While the watch isn't live, it polls.
func (w *watches) await(subject string, b *bell, sleep func() error, look func() (names []string, err error)) error {
	l := w.listen(subject, func(bool) { b.ring() })
	defer l.stop()
	poll := time.AfterFunc(w.lease.pollPause(), b.ring)
	defer poll.Stop()
	for gaveUp := sleep(); ; {
		l.narrow(nil) // While look runs, any deletion may make its answer out of date.
		names, err := look()
		switch {
		case err != nil || len(names) == 0:
			return err
		case gaveUp != nil:
			return gaveUp
		case l.narrow(names):
			poll.Stop()
		default:
			poll.Reset(w.lease.pollPause())
		}
		if err := sleep(); err != nil {
			return err
		}
	}
}

// awaitDeletion waits until name is not in etcd.
func (s *lease) awaitDeletion(ctx context.Context, name string) error {
	ctx, cancel := s.following(ctx, 0)
	defer cancel()
	b := newBell()
	return s.watches.await(name, b, func() error { return b.wait(ctx) }, func() ([]string, error) {
		resp, err := s.get(ctx, name, clientv3.WithCountOnly())
		if err != nil || resp.Count == 0 {
			return nil, err
		}
		return []string{name}, nil
	})
}
