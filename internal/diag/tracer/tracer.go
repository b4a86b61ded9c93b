// Package tracer is the [watch.Tracer]. It passes what the locks say of their holds on to
// the checker and the profile.
package tracer

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/profile"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// SetCheck turns Check on or off. Calls must not overlap.
func SetCheck(on bool) {
	if on {
		lock.SetTracing(true)
		check.Start()
	} else {
		check.Stop()
		lock.SetTracing(false)
	}
}

type tracer struct{}

func init() { watch.Holds = new(tracer) }

var modes = [...]check.Mode{watch.Exclusive: check.Exclusive, watch.Read: check.Read, watch.AnyRead: check.AnyRead}

func (*tracer) Asking(l watch.Description, id sys.ID, mode watch.Mode) {
	if c := check.Active(); c != nil {
		c.Want(refOf(c, l), id, modes[mode])
	}
}

func (*tracer) Acquired(l watch.Description, id sys.ID, mode watch.Mode) {
	if c := check.Active(); c != nil {
		var since time.Duration
		if profile.On() {
			since = max(sys.Now(), 0) // A bubble's clock is below zero, and is not used.
		}
		c.Got(refOf(c, l), id, modes[mode], since)
	}
}

func (*tracer) Releasing(place uint64, id sys.ID, mode watch.Mode) {
	c := check.Active()
	if c == nil {
		return
	}
	if profile.On() {
		if h, ok := c.HoldOf(place, id, modes[mode]); ok && h.Since > 0 {
			profile.Held(h.Lock, max(sys.Now()-h.Since, 0))
		}
	}
	if mode == watch.AnyRead {
		c.DropAnyRead(place, id)
	} else {
		c.Drop(place, id, modes[mode])
	}
}

func (*tracer) InSet(id sys.ID, in bool) {
	if c := check.Active(); c != nil {
		c.InSet(id, in)
	}
}

func refOf(c *check.Checker, l watch.Description) check.Ref {
	tag, _ := l.Note.Get().(*check.Tag)
	if tag == nil {
		name := names.LockName{Type: l.Type, Class: l.Class.Name.Get(), ShowsKeys: l.Class.ShowsKeys.Get()}
		if !l.InTable {
			name = names.Of(l)
		}
		tag = l.Note.Keep(check.NewTag(name, classTag(l.Class))).(*check.Tag)
	}
	if l.InTable {
		return c.InTable(tag, l.Place, l.Key)
	}
	return tag.Ref()
}

// classTag returns nil for a built-in class, whose locks are not checked as one.
func classTag(c *watch.Class) *check.Tag {
	if !c.Users.Get() {
		return nil
	}
	if tag, ok := c.Note.Get().(*check.Tag); ok {
		return tag
	}
	return c.Note.Keep(check.NewTag(names.LockName{}, nil)).(*check.Tag)
}
