package synchronized

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/tracer"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/settings"
)

// Diagnostics are the process's settings for finding deadlocks. They start as
// the SYNCHRONIZED environment variable gives them: check=1, stall=5s and
// reportonly=1, separated by commas. Wait cycles are found whatever they are.
type Diagnostics struct {
	// Check keeps track of every hold, to report [OrderInversion], [RecursiveRead]
	// and [Stall], and to say where each lock was taken. Holds and waits that
	// began before it was turned on are left out. Turning it off forgets all.
	Check bool
	// StallAfter is how long a wait lasts before it is a Stall, and a cycle
	// through a mutex before it is a [Deadlock]. Zero means 5 s.
	StallAfter time.Duration
	// ReportOnly reports a certain deadlock but fails no call, as a JVM does.
	ReportOnly bool
}

var configuring sync.Mutex

func init() { configure(settings.Env.Diagnostics) }

// SetDiagnostics replaces all of the settings, until restore brings back the
// ones before. It may be called at any time, and panics if StallAfter is negative.
func SetDiagnostics(d Diagnostics) (restore func()) {
	if d.StallAfter < 0 {
		panic(fmt.Errorf("synchronized: StallAfter is %v; it may not be negative", d.StallAfter))
	}
	old := configure(settings.Diagnostics(d))
	return func() { configure(old) }
}

func configure(d settings.Diagnostics) (old settings.Diagnostics) {
	configuring.Lock()
	defer configuring.Unlock()
	old = waits.Configure(d)
	tracer.SetCheck(d.Check)
	return old
}

// Dump writes out every lock that has waiters, with its holders, its waiters
// and their stacks, and any cycle among them. With [Diagnostics].Check on, it
// lists the other held locks too. It is for people: the format is no promise.
//
// Dump stops the world once, as a goroutine dump does. It returns w's error.
func Dump(w io.Writer) error {
	_, err := io.WriteString(w, waits.Survey().String())
	return err
}
