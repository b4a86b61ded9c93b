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
		// If f has given up one of the holds, exit panics. The other holds must still be
		// released.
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

// enterAll calls enter until one call fails or n have succeeded. It keeps the count in
// held, so that the caller can unwind even after a panic.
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
