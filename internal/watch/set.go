package watch

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// DoSet calls f inside enter(0) to enter(n-1), and undoes those that succeeded
// however it ends.
func DoSet(ctx context.Context, id sys.ID, n int, enter func(i int) error, exit func(i int), f func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	held := 0
	var unwind func()
	unwind = func() {
		// If f has given up a hold of ours, exit panics. The rest still go.
		defer func() {
			if held > 0 {
				unwind()
			}
		}()
		for held > 0 {
			held--
			exit(held)
		}
	}
	defer unwind()
	if err := enterAll(id, n, &held, enter); err != nil {
		return err
	}
	return f()
}

// enterAll counts the calls of enter that succeed in held.
func enterAll(id sys.ID, n int, held *int, enter func(i int) error) error {
	if Tracing.Get() {
		Holds.InSet(id, true)
		defer Holds.InSet(id, false)
	}
	for ; *held < n; *held++ {
		if err := enter(*held); err != nil {
			return err
		}
	}
	return nil
}
