package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/go-synchronized/synchronized"
)

// showAfter is how long a caller sleeps before the library's diagnostics see it.
// It drops out of their sight whenever the holder changes, and then stays out twice
// as long as before, up to maxUnseen. So a long line that moves costs few wake-ups.
const (
	showAfter = 50 * time.Millisecond
	maxUnseen = 3 * time.Second
)

// A standIn shows the library's diagnostics a holder that is no goroutine of
// ours: an Owner, named for that holder, keeps a monitor that the callers wait for.
type standIn struct {
	owner *synchronized.Owner
	key   *lockedKey
}

// A lockedKey is the object whose monitor that is. Reports name it by its type.
type lockedKey struct{ _ byte }

// sleep waits until p's bell rings or ctx ends.
func (p *place) sleep(ctx context.Context) error {
	for {
		select {
		case <-p.bell.rung:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(p.unseen):
			p.unseen = min(2*p.unseen, maxUnseen)
			p.sleepInSight(ctx)
		}
	}
}

// sleepInSight waits for a lock that is held by whoever is in p's way. Dumps and
// reports are all that it is for, so it may return at any time.
func (p *place) sleepInSight(ctx context.Context) {
	ctx, cancel := p.bell.context(ctx)
	defer cancel()
	var writing bool
	var s *standIn
	p.locked(func() {
		if writing = p.line.writing; !writing {
			s = p.line.ensureStandIn(p.key)
		}
	})
	if writing {
		release, _ := p.lines.admitted.Acquire(ctx, p.key)
		release()
	} else if s != nil {
		_ = synchronized.DoContext(ctx, s.key, func() error { return nil })
	}
}

// ensureStandIn returns nil if nobody is known to be in the way, as when the
// caller at the front is waiting for etcd's answer.
func (ln *line) ensureStandIn(key string) *standIn {
	if ln.standIn != nil {
		return ln.standIn
	}
	var who string
	if ln.readers > 0 {
		who = "readers in this process"
	} else if first := ln.queued.Front(); first != nil {
		who = first.Value.(*place).blocker
	}
	if who != "" {
		// Reports quote the name, and cut it at 100 bytes.
		ln.standIn = &standIn{synchronized.NewOwner(fmt.Sprintf("cluster key %.32s, held by %s", key, who)), new(lockedKey)}
		ln.standIn.owner.Enter(ln.standIn.key)
	}
	return ln.standIn
}

func (ln *line) dropStandIn() {
	if s := ln.standIn; s != nil {
		s.owner.Exit(s.key)
		ln.standIn = nil
	}
}
