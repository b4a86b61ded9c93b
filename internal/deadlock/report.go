package deadlock

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/internal/names"
)

// ErrDeadlock is what the victim of a certain deadlock gets.
var ErrDeadlock = errors.New("synchronized: deadlock")

func reportOnly() bool { return false }

func stallAfter() time.Duration { return 5 * time.Second }

func (c *Cycle) err() error {
	var b strings.Builder
	for _, l := range c.Links {
		fmt.Fprintf(&b, "\n%s waits for %s %#x, held by %s", names.Holder(l.ID), l.Lock.Type, l.Lock.Address, names.Holder(l.Holder))
	}
	return fmt.Errorf("%w%s", ErrDeadlock, b.String())
}

// report tells of a cycle that has no victim. It has a goroutine to itself.
func (c *Cycle) report() { fmt.Fprintln(os.Stderr, c.err()) }

// fail runs on the victim's goroutine, once that has left its queue and while
// it still holds its other locks.
func (c *Cycle) fail() error { return c.err() }
