package hook

import "github.com/go-synchronized/synchronized/internal/graft/shake"

// Point is a place where the schedule may be disturbed.
func Point(site uint32) { shake.Point(site) }

// CatchUp follows a time.Sleep.
func CatchUp() { shake.CatchUp() }
