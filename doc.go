// Package synchronized gives Go what Java's synchronized and
// java.util.concurrent.locks give Java: lock any object or key, re-enter, wait
// and notify. A context can end a wait, and a deadlock is reported.
//
//	synchronized.Do(account, func() { account.balance += 10 })
//
// In new code, start with [Guarded], which owns its data, so there is no lock to forget.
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
// Every lock's zero value is ready to use. Locks may be released in any order.
// No lock call starves, and a [Class] can make a lock strictly fair.
//
// # Contexts
//
// A call that takes a context fails if that is done already, even when the lock
// is free. A call that fails has taken no hold. A context limits only the wait, and
// never interrupts a function that is running under the lock. A cancelled
// [Monitor.WaitContext], [Monitor.Await] or [Cond.WaitContext] still waits to get its
// lock back; [Guarded.When] doesn't.
//
// # Misuse
//
// Misuse panics with an error that names the mistake, and leaves the lock as it was.
// See [ErrNotOwner], [ErrNotLockable] and [ErrUpgrade].
//
// # Deadlocks
//
// A cycle of monitors or Guarded values is reported. If it has a call that takes a
// context, one such call fails with [ErrDeadlock]. Otherwise it hangs, as with package
// sync, so that no section is left half done. A cycle through a mutex hangs too, since a
// third goroutine could end it, and is reported after 5 s. One through an RWMutex's read
// holds is only a [Stall], unless [Diagnostics].Check is on. See [OnReport] and [Dump].
//
// # Slow locks
//
// A hold that keeps others out for too long is reported as a [Stall]. [WriteProfile]
// says which sections others have waited for, and each of the [Classes] counts its waits.
//
// # The race detector and testing/synctest
//
// The race detector sees each lock as it sees a sync.Mutex, except that it can miss a
// race between the holders of two different objects or keys.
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
