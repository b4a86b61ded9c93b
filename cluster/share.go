package cluster

import (
	"context"
	"time"
)

// A share is a reading entry, and the process's readers that rely on it.
//
// A reader joins one only if etcd, asked after the reader arrived, had no writer
// behind the entry. So no reader overtakes a writer that queued before it came,
// and one answer serves all the readers that came before the question.
type share struct {
	entry   *entry
	sharers int       // the readers that rely on it; the last to leave removes the entry
	looker  turnstile // lets one of them at a time wait in etcd for all
}

// winShared gets the key in etcd for p, a reader at the front, which it leaves.
func (p *place) winShared(ctx, lagging context.Context, s *lease, arrived time.Time) error {
	if err := s.err(); err != nil {
		return err
	}
	if err := p.joinShare(lagging, s, arrived); err != nil {
		return err
	}
	if p.share == nil {
		e, err := s.enqueue(lagging, p.demand, blocking)
		if e != nil {
			p.entry, p.share = e, &share{entry: e, sharers: 1}
		}
		if err != nil {
			return err
		}
	}
	p.locked(func() {
		p.line.share = p.share
		// Keep the entry for the next reader, or a short section would remove it first.
		if next := p.line.front.next(); next != nil && next.reading {
			next.offer = p.share
			p.share.sharers++
		}
		p.line.front.leave(p)
	})

	defer p.locked(func() { p.share.looker.leave(p) })
	if err := p.pass(ctx, &p.share.looker); err != nil {
		return err
	}
	if p.entry.holds() {
		return nil
	}
	return p.await(ctx, lagging)
}

// joinShare gives p the line's newest share, if there is one that it may join.
func (p *place) joinShare(ctx context.Context, s *lease, arrived time.Time) (err error) {
	sh := p.offer
	p.offer = nil
	p.locked(func() {
		if sh == nil && p.line.share != nil {
			sh = p.line.share
			sh.sharers++ // This keeps the entry in etcd while p asks about it.
		}
	})
	if sh == nil {
		return nil
	}
	e := sh.entry
	open := e.lease == s
	if open && !e.open.After(arrived) {
		open, err = e.reopen(ctx)
	}
	if open {
		p.entry, p.share = e, sh
	} else {
		p.leaveShare(ctx, sh, false)
	}
	return err
}

// leaveShare removes sh's entry if p is the last to leave. Any other reader whose
// section ran asks whether the entry still exists, as the removal would have shown.
func (p *place) leaveShare(ctx context.Context, sh *share, ran bool) {
	var last bool
	p.locked(func() {
		last = sh.sharers == 1
		if last || !ran {
			sh.sharers--
		}
		if last && p.line.share == sh {
			p.line.share = nil
		}
	})
	if last {
		sh.entry.remove(ctx)
	} else if ran {
		_, _ = sh.entry.confirm(ctx) // If the entry is gone, this ends the lease.
		p.leaveShare(ctx, sh, false)
	}
}
