package waits

import (
	"cmp"
	"time"

	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

var configured sys.Pointer[sys.Cell[settings.Diagnostics]]

func diagnostics() (d settings.Diagnostics) {
	if sys.Exploring {
		return d
	}
	if c := configured.Load(); c != nil {
		d = c.Get()
	}
	return d
}

// Configure replaces the settings, and returns the old ones. Calls must not overlap.
func Configure(d settings.Diagnostics) (old settings.Diagnostics) {
	old = diagnostics()
	c := new(sys.Cell[settings.Diagnostics])
	c.Set(d)
	configured.Store(c)
	watch.Timing.Set(d.Check || d.Stalls || d.Profile)
	return old
}

func reportsStalls() bool {
	d := diagnostics()
	return d.Check || d.Stalls
}

func stallAfter() time.Duration { return cmp.Or(diagnostics().StallAfter, 5*time.Second) }
