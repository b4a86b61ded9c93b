// Package synchronized gives Go what Java's synchronized and
// java.util.concurrent.locks give Java: lock any object or key, re-enter, wait
// and notify. Any wait can be cancelled, and a deadlock is reported.
//
//	synchronized.Do(account, func() { account.balance += 10 })
//
// # Two families of lock
//
// Monitors follow Java's rules: they are re-entrant, and only the holder
// releases. Every pointer, map and channel has one (see [Do]); a [Monitor] is
// one that you embed for speed; [Keyed] has one for each value of a type; and
// [RWMonitor] and [RWKeyed] add shared reads. An [Owner] holds monitors in place of a
// goroutine.
//
// Mutexes follow Go's rules: they are not re-entrant, and any goroutine may
// release. [Mutex], [RWMutex] and [Cond] replace those of package sync.
//
// A [Guarded] owns its data, so there is no lock to forget. Start there for new code.
//
// Every lock's zero value is ready to use. Locks may be released in any order.
// No waiter starves, and a [Class] can make a lock strictly fair.
//
// # Contexts
//
// A call that takes a context fails if that is done already, even when the lock
// is free. A call that fails has taken no hold.
//
// # Misuse
//
// Misuse panics with an error that wraps [ErrNotOwner], [ErrNotLockable] or
// [ErrUpgrade], and leaves the lock as it was.
//
// # Deadlocks
//
// A cycle of monitors is reported. If it has a call that takes a context, one such
// call fails with [ErrDeadlock]. Plain calls wait, as with package sync, so that no
// section is left half done. A cycle through a mutex is only reported, since a third
// goroutine could end it. See [SetDiagnostics], [OnReport] and [Dump].
//
// # Slow locks
//
// A hold that keeps others out for too long is reported as a [Stall]. [WriteProfile]
// says which sections others have waited for, and each of the [Classes] counts its waits.
//
// # The race detector and testing/synctest
//
// The race detector sees each lock as it sees a sync.Mutex.
//
// In a testing/synctest bubble, the fake clock advances during a condition wait
// and during a lock call that takes a context. Those calls must be ended from
// their own bubble, and for [Monitor.Wait] that includes the release that lets
// it back in. A plain Lock may be shared with the outside, as a sync.Mutex may.
//
// # Settings
//
// The environment variable SYNCHRONIZED takes these, separated by commas:
//
//	bias=off       no bias, and no membarrier call
//	check=on       as [Diagnostics.Check]
//	stalls=on      as [Diagnostics.Stalls]
//	stalls=off     as [Diagnostics.NoStalls]
//	profile=on     as [Diagnostics.Profile]
//	stall=5s       as [Diagnostics.StallAfter]
//	reportonly=on  as [Diagnostics.ReportOnly]
package synchronized
