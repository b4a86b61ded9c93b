package identity

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized"
)

type Point struct{ x, y int }

type Locked struct{ sync.Mutex }

type Embeds struct {
	synchronized.Monitor
	n int
}

func work() {}

func NoIdentity(ctx context.Context, id int, p Point, list []int, l *Locked, owner *synchronized.Owner) {
	synchronized.Do("name", work)                         // want `Do on "name", which has no identity \(string\), so the call panics; use a Keyed`
	synchronized.Enter(id)                                // want `Enter on id, which has no identity \(int\)`
	synchronized.Do(p, work)                              // want `has no identity \(identity.Point\), so the call panics; pass a pointer`
	synchronized.Notify(list)                             // want `has no identity`
	owner.Do(work, work)                                  // want `has no identity`
	synchronized.Do(Embeds{}, work)                       // want `has no identity`
	synchronized.Do(new(struct{}), work)                  // want `points to a zero-size value`
	synchronized.Do(l, work)                              // want `has a Lock method of its own`
	synchronized.Do(nil, work)                            // want `is no object`
	_ = synchronized.DoContext(ctx, 1.5, nil)             // want `DoContext on 1.5`
	_ = synchronized.DoAll(ctx, []any{new(int), id}, nil) // want `DoAll on id`
}

func (p Point) Move() {
	synchronized.Do(&p, func() { p.x++ }) // want `Do on &p locks this call's own copy of the receiver p, which nobody else can lock; give the method a pointer receiver`
	synchronized.Do(&p.y, work)           // want `own copy of the receiver p`
}

func (e Embeds) Add() {
	e.Do(func() { e.n++ })    // want `own copy of the receiver e`
	synchronized.Do(&e, work) // want `own copy of the receiver e`
}

func (p *Point) Twice() {
	synchronized.Do(&p, func() { p.Twice() }) // want `own copy of the receiver p, which nobody else can lock; pass p without the &`
}

func Parameters(ctx context.Context, p Point, m map[int]int, e *Embeds) {
	synchronized.Enter(&p) // want `own copy of the parameter p, which nobody else can lock; make p a pointer`
	defer synchronized.Exit(&p)
	_ = synchronized.DoAll(ctx, []any{&m}, nil) // want `pass m without the &`
	synchronized.Do(&e, work)                   // want `pass e without the &`
}

type Extent struct{ w, h int }

type Rectangle struct {
	Point
	Extent
}

func Refused(g *synchronized.Guarded[int], r *Rectangle) {
	synchronized.Do(g, work) // want `does its own locking`
	synchronized.Do(r, work) // want `embeds both Point and Extent`
}
