package cluster

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-synchronized/synchronized"
	diagnames "github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/private"
	"github.com/go-synchronized/synchronized/internal/standby"
)

// The locks through which the library's diagnostics see our calls have a class of their
// own, which keeps their waits out of the counters of the user's locks.
var (
	hidingKeys  = sync.OnceValue(func() *synchronized.Class { return newClass(false) })
	showingKeys = sync.OnceValue(func() *synchronized.Class { return newClass(true) })
)

func newClass(showKeys bool) *synchronized.Class {
	return private.NewClass("cluster", showKeys).(*synchronized.Class)
}

func (ls *lines) class() *synchronized.Class {
	if ls.showKeys {
		return showingKeys()
	}
	return hidingKeys()
}

// A standIn shows the library's diagnostics a holder that is no goroutine of
// ours: an Owner, named for that holder, keeps a monitor that the callers wait for.
type standIn struct {
	owner   *synchronized.Owner
	monitor synchronized.Monitor
	remote  bool // the holder is another process
}

func (ls *lines) newStandIn(key, who string, remote bool) *standIn {
	// Reports quote the name, and cut it at 100 bytes.
	name := fmt.Sprintf("cluster key %.32s, held by %s", diagnames.KeyOf(key, ls.showKeys), who)
	s := &standIn{owner: synchronized.NewOwner(name), remote: remote}
	s.monitor.SetClass(ls.class())
	s.owner.Lock(&s.monitor)
	return s
}

// await waits until s, which may be nil, is dropped or ctx ends.
func (s *standIn) await(ctx context.Context) {
	if s == nil {
		return
	}
	// A standby waits for another process for days, so that is a stall only on request.
	if d := synchronized.CurrentDiagnostics(); s.remote && !d.Stalls && !d.Check {
		ctx = standby.Context(ctx)
	}
	_ = s.monitor.DoContext(ctx, func() error { return nil })
}

// drop ends the waits for s, which may be nil.
func (s *standIn) drop() {
	if s != nil {
		_ = s.owner.Unlock(&s.monitor) // The owner has held it from the start.
	}
}

// sleepInSight waits for a lock that is held by whoever is in p's way.
func (p *place) sleepInSight(ctx context.Context) {
	var writing bool
	var s *standIn
	p.locked(func() {
		writing = p.line.writing
		if !writing {
			s = p.ensureStandIn()
		}
	})
	if writing {
		release, _ := p.lines.admitted.Acquire(ctx, p.key)
		release()
	}
	s.await(ctx)
}

// ensureStandIn returns the line's stand-in, and makes one if need be. It returns nil if
// nobody is known to be in the way, as when the caller at the front is waiting for etcd's answer.
func (p *place) ensureStandIn() *standIn {
	ln := p.line
	switch first := ln.queued.Front(); {
	case ln.standIn != nil:
	case ln.readers > 0:
		ln.standIn = p.lines.newStandIn(p.key, "readers in this process", false)
	case first != nil && first.Value.(*place).blocker != "":
		ln.standIn = p.lines.newStandIn(p.key, first.Value.(*place).blocker, true)
	}
	return ln.standIn
}

func (ln *line) dropStandIn() {
	ln.standIn.drop()
	ln.standIn = nil
}

// sleepInSight waits for a lock that stands for the turn of the call that re-entered through lv.
func (lv *level) sleepInSight(ctx context.Context) {
	lv.mu.Lock()
	if lv.standIn == nil && lv.listed != nil && lv != lv.innermost() {
		lv.standIn = lv.lines.newStandIn(lv.key, "an earlier call that re-entered with this context", false)
	}
	s := lv.standIn
	lv.mu.Unlock()
	s.await(ctx)
}
