package synchronized

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/profile"
	"github.com/go-synchronized/synchronized/internal/diag/tracer"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/settings"
)

// Diagnostics are the process's settings for finding deadlocks and slow locks. They
// start as the SYNCHRONIZED environment variable gives them: see the package's
// overview. Wait cycles are found whatever they are. With the zero value, a [Stall] is
// reported once for each line of code that waits.
type Diagnostics struct {
	// Check keeps track of every hold, to report [OrderInversion] and [RecursiveRead],
	// and to say where each lock was taken and who reads an [RWMutex]. Holds that
	// began before it was turned on are left out. Turning it off forgets all.
	Check bool
	// StallAfter is how long a hold keeps others out before it is a Stall, and a
	// cycle through a mutex stands before it is a [Deadlock]. Zero means 5 s.
	StallAfter time.Duration
	// ReportOnly reports a certain deadlock but fails no call, as a JVM does.
	ReportOnly bool
	// Stalls reports each [Stall], even at a line that has had a report. Check implies it.
	Stalls bool
	// NoStalls reports none, whatever Stalls and Check say.
	NoStalls bool
	// Profile collects what [WriteProfile] writes. With Check off, a lock that doesn't
	// block pays nothing. Turning it on starts a new profile, unless the process
	// began with profile=1. Turning it off keeps what there is.
	Profile bool
}

var configuring sync.Mutex

func init() { configure(settings.Env.Diagnostics) }

// CurrentDiagnostics returns the settings in force. To change one and keep the
// others, change it in the result and pass that to [SetDiagnostics].
func CurrentDiagnostics() Diagnostics { return Diagnostics(waits.Settings()) }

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
	profile.Enable(d.Profile)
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

// WriteProfile writes the lock profile, which [Diagnostics].Profile collects, in the
// format that go tool pprof reads. It doesn't stop the world. It returns w's error.
//
// A sample is the stack at which a hold was released, so a hold that is still going
// on is not there yet. Its values are:
//
//	contentions  the waits that began behind such holds, given up or not
//	delay        the time that others waited while they lasted; the default
//	holds, held  their number, and how long they lasted; only with Check on
//
// Its labels are lock, which is the lock's type, and class and key where there is
// one. A key is written as in a report: see [ClassOptions].ShowKeys.
// Memory is bounded: past a few thousand locks, the lightest are summed under the
// key "(other)".
func WriteProfile(w io.Writer) error { return profile.Write(w) }
