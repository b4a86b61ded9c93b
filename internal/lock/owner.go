package lock

import (
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// An Owner holds monitors in place of a goroutine. The zero value has no ID yet.
type Owner struct{ id sys.Cell[sys.ID] }

// ID returns o's ID, and gives it one if need be. Only the goroutine that is using o may
// call it.
func (o *Owner) ID() sys.ID {
	if o.id.Get() == 0 {
		o.id.Set(sys.NewID())
	}
	return o.id.Get()
}

// IDIfAny returns o's ID or 0, to any goroutine.
func (o *Owner) IDIfAny() sys.ID { return o.id.Get() }

// In and Out are the steps for [Owner.Count], which add one to the holds or take one away.
const (
	In  = 1
	Out = 1<<64 - 1
)

// CountInSlow finishes an entry that Count could not. r is as for enterSlow.
func CountInSlow(o *Owner, l *Lock, r *record) error {
	if r != nil && l.confirmEntry(r) {
		return nil
	}
	return l.Acquire(watch.Plain, o.ID(), Monitor)
}

// CountOutSlow finishes an exit that Count could not. r is as for exitSlow.
func CountOutSlow(o *Owner, l *Lock, r *record) error {
	if r != nil && l.confirmExit(r) {
		return nil
	}
	return l.Relinquish(o.ID(), Monitor)
}
