// Package wire defines the log that a checked program writes and that the command
// reads. The patched runtime imports it too, so it has nothing but constants.
//
// A log is a series of records. Each starts with its kind, and has the fields that
// are listed here. A number is a uvarint, and a string is its length and its bytes.
// A "use" is four numbers: a lock's id, its address, the flags and a stack's id.
package wire

// The kinds of record that any checked program writes.
const (
	Start     = iota + 1 // build information; whether the library is linked in
	Address              // program counter; then function, file, line and "is standard" for each inlined call; then ""
	Stack                // id; whether its addresses stand for inlined calls too; count; program counters
	TestBegin            // number; goroutine; name
	TestEnd              // number; whether it failed; hash of its schedule
	Testing              // (the tests are about to run)

	Nest   // goroutine; test; whether there are older holds; the use that is asked for; count; the holds, newest first
	Handed // the stack of a hold that another goroutine has released
	Wait   // goroutine; test; parent; birth; operation; object; stack; the hold
	Wake   // goroutine; test; whether it is a test's own; births so far; operation that it ends; object; stack; the use before it

	Scene     // flags; the goroutines and holds follow
	Goroutine // goroutine; test; state; flags; stack; stack of the go statement; how long it has waited; use that it waits for, or zeros
	Hold      // goroutine; test; age; use
	SceneEnd  //

	Sample // stack; use; contentions; delay; holds; time held

	Attached  // (the library has its checks on, and tells of its locks)
	Name      // id of one of the library's locks; id of its class; name
	Report    // goroutine's test; one of the library's reports, as JSON
	Withdrawn // serial of such a report

	// These come from the scheduler.
	Turn   // the test that begins, or that goes on after Parallel
	Escape // what happened that the seed doesn't decide
	Choice // key; the goroutine that was chosen, or Lag
	Step   // goroutine; operation; object; stack
	Switch // goroutine that is held back though it could go on, or 0 when a timer overtakes
	Hung   // why the scheduler ended the program
	Ended  // hash of the schedule since the last test began
)

// The flags of a use.
const (
	Read    = 1 << iota // a read lock
	RW                  // an RWMutex
	Library             // one of the library's locks
	Passes              // a hold that is meant to outlive its goroutine
	Orphan              // the goroutine has ended
	Gone                // the lock has been collected
)

// The flags of a scene.
const (
	Proved = 1 << iota // the collector has looked for goroutines that can never wake
	Final              // the tests are over, one way or another
	Still              // no goroutine can ever run again
)

// The flags of a goroutine in a scene.
const (
	Blocked = 1 << iota
	Leaked
)

// The operations.
const (
	OpNone = iota
	OpLock
	OpRLock
	OpTryLock
	OpUnlock
	OpRUnlock
	OpCondWait
	OpSignal
	OpSignalUnheard // no goroutine was waiting
	OpAdd
	OpDone
	OpGroupWait
	OpOnce
	OpMap
	OpSend
	OpTrySend
	OpSendUnheard // a select took its default case instead
	OpReceive
	OpTryReceive
	OpClose
	OpSelect
	OpLoad
	OpAtomic
	OpGo
	OpYield
	OpClock
	OpSleep
)

// Lag is the Choice to let a timer overtake.
const Lag = 1

// The environment of a checked program. Times are in nanoseconds.
const (
	EnvLogs    = "SYNCHRONIZED_LOGS" // the directory in which each process makes its log
	EnvStall   = "SYNCHRONIZED_STALL"
	EnvTesting = "SYNCHRONIZED_TESTING" // 1, or TestingChild
	EnvProfile = "SYNCHRONIZED_PROFILE"

	EnvSeed    = "SYNCHRONIZED_SEED" // turns the scheduler on
	EnvLag     = "SYNCHRONIZED_LAG"
	EnvTimeout = "SYNCHRONIZED_TIMEOUT"
	EnvTrace   = "SYNCHRONIZED_TRACE"  // TraceChoices or TraceSteps
	EnvScript  = "SYNCHRONIZED_SCRIPT" // a file of choices that replace the seed's
)

// TestingChild is the value of EnvTesting in a process that a test has started.
const TestingChild = 2

// The values of EnvTrace.
const (
	TraceChoices = 1
	TraceSteps   = 2
)

// A log's name ends in LogSuffix. When a file appears that has that name and then
// EndSuffix, the program prints the file and exits.
const (
	LogSuffix = ".log"
	EndSuffix = ".end"
)
