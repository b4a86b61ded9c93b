package table

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// ref names key's monitor to the checker.
func (t *Table[K]) ref(c *check.Checker, hash uint64, key K) check.Ref {
	if t.tag.Load() == nil {
		t.tag.CompareAndSwap(nil, check.NewTag(names.Lock{Type: "Keyed"}, nil))
	}
	return c.InTable(t.tag.Load(), hash, key)
}

// enterChecked is Enter while Check is on.
func (t *Table[K]) enterChecked(c *check.Checker, ctx context.Context, hash uint64, key K, id sys.ID, kind lock.Kind) error {
	ref := t.ref(c, hash, key)
	if holds, _, _ := t.Held(hash, key, id, false); holds == 0 {
		c.Want(ref, id, check.Exclusive)
	}
	if err := t.enterUnlatched(ctx, hash, key, id, kind); err != nil {
		return err
	}
	c.Got(ref, id, check.Exclusive)
	return nil
}

// beforeExit tells the checker if id's last hold on key is about to end.
func (t *Table[K]) beforeExit(c *check.Checker, hash uint64, key K, id sys.ID) {
	if holds, _, _ := t.Held(hash, key, id, false); holds == 1 {
		c.Drop(hash, id, check.Exclusive)
	}
}
