package waits

import (
	"cmp"
	"time"

	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
)

var configured sys.Pointer[sys.Cell[settings.Diagnostics]]

// Settings returns the settings that are in force.
func Settings() (d settings.Diagnostics) {
	if c := configured.Load(); c != nil {
		d = c.Get()
	}
	return d
}

// Configure replaces the settings, and returns the old ones. Calls must not overlap.
func Configure(d settings.Diagnostics) (old settings.Diagnostics) {
	old = Settings()
	c := new(sys.Cell[settings.Diagnostics])
	c.Set(d)
	configured.Store(c)
	if len(listedWaits(func(p *place) bool { return p.standing.Load() != notInLine })) > 0 {
		stir() // A report may now be due on those who wait already.
	}
	return old
}

func reportsStalls() bool { return !Settings().NoStalls }

func reportsEveryStall() bool {
	d := Settings()
	return d.Check || d.Stalls
}

func stallAfter() time.Duration { return cmp.Or(Settings().StallAfter, 5*time.Second) }
