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
//
// # What Check counts as an order
//
// Asking for a lock puts it after those that the caller holds. A lock from TryLock comes
// after none, but later locks come after it. The set of a [DoAll] comes after what is
// held, and before what its function takes. An inversion or a recursive read is reported
// once for the lines that take the locks, whatever called them.
//
// A lock that is reset, copied or collected starts afresh, and no cycle is reported
// through a collected one. So does a key that is a pointer or a channel, once that has
// been collected; a pointer inside a key counts as its address. An object or such a key
// in memory that Go didn't allocate is in no order.
//
// A goroutine may pass a hold on a mutex, or one from Acquire, to another. Only the
// release shows that, so the check learns as it goes:
//   - When another goroutine releases a hold, all orders that start from it are forgotten.
//   - Later exclusive holds that the same calls take start no order, and nor do any
//     Acquire holds of that [Keyed].
//   - When a goroutine that isn't a known reader calls RUnlock, all of that RWMutex's
//     readers are forgotten, since any of them may be the one.
//
// A cycle that such a hold closes before its first release is still reported. The
// command "synchronized test" withdraws that report.
//
// # The costs and limits of Check
//
// Each hold records 16 frames of its stack, the library's included: by frame pointer on
// linux/amd64, and by the slower [runtime.Callers] elsewhere. The reports on order stop
// no goroutine. Check keeps no lock, object or key alive, and hides no race from the race
// detector until there is a report.
//
// Check makes a weak pointer to each plain object that is nested with another lock, and
// to each key that is a pointer. The runtime searches those of one allocation linearly,
// so Check is slow on tens of thousands of elements of one slice. Embed a [Monitor] in
// such elements, or lock by index.
//
//   - It remembers 32,768 orders. Those of collected locks go first, and then the oldest
//     from the code that has made the most.
//   - A lock is ordered after the newest 8 that are held, or up to 256 with those from
//     DoAll and TryLock. An older one leads to it only by way of those.
//   - An order remembers 4 sets of common locks, and past that only what the sets share.
//     In a nest of more than 8 locks it remembers none.
//   - Once a common lock has excused a cycle, the search for another covers 1,024 orders.
//     Past that, only cycles of two locks are sure to be found.
type Diagnostics struct {
	// Check keeps track of every hold, to report [OrderInversion] and [RecursiveRead],
	// and to say where each lock was taken and who reads an [RWMutex]. Holds that
	// began before it was turned on are left out. Turning it off forgets all.
	Check bool
	// StallAfter is how long a hold keeps others out before it is a Stall, and a
	// cycle through a mutex stands before it is a [Deadlock]. Zero means 5 s.
	StallAfter time.Duration
	// ReportOnly reports a certain deadlock but fails no call, as a JVM does. A call
	// on a [Guarded] from its own section still fails.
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
//
// Of several readers, the last to leave is charged. A lock that changes hands faster than
// its waiters wake is sampled, at most every 100 µs. Spinning before a sleep, package
// queued, and waits in a testing/synctest bubble are left out.
//
// Memory is bounded. A stack has at most 40 frames, the library's included. Past about
// 4,000 pairs of a stack and a lock, the lightest are summed under the key "(other)", and
// past about 16,000 such sums, under "(other stacks)".
func WriteProfile(w io.Writer) error { return profile.Write(w) }
