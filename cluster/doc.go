// Package cluster is a monitor for every string key, shared by all the
// processes that use one etcd cluster and one prefix.
//
// [Locks.Do] runs a function, the section, while it holds a key, and [Locks.RDo]
// while it shares the key with other readers. [Locks.Acquire] returns a hold that
// lasts until it is released.
//
// The owner of a hold is the context that the section receives, and not a goroutine.
// That context is cancelled if the hold is lost. A call whose section didn't run returns
// an error that matches [ErrNotAcquired].
//
// A hold rests on a lease, and a lease can't stop a process that is paused or
// ignores its context from going on after another has taken the key. Whatever a
// section writes to must therefore check [Hold.Token].
//
// # Re-entry
//
// A call with a section's context, or one derived from it, re-enters that section's keys
// from any goroutine. Calls that re-enter one key take turns, in order of arrival, and nest
// to any depth. Calls under a read hold run side by side.
//
//   - A nested function must pass on its own context. With that of a section further out,
//     it waits for its own turn to end, and is reported as a stall.
//   - The outer function takes no turn, so it should leave the data and its token alone
//     until the goroutines that it has started are done.
//   - Turns can deadlock as locks do. Under a hold on a, a goroutine that nests b in a and
//     one that nests a in b can wait for each other.
//   - A context gives no re-entry once its section has returned. A nested section that is
//     still running then keeps the key held.
package cluster

// The parts, from the caller down to etcd:
//
//	section  one call of Do or Acquire, and the context that owns its holds
//	level    a section's hold on one key; calls re-enter through the innermost
//	monitor  an owner's holds on one key, counted across nested sections
//	line     the process's callers for one key, in order of arrival
//	share    the readers of a line that rely on one entry
//	entry    a place of the process's in the key's queue in etcd
//	waiter   a place in the key's wait set in etcd
//	watches  the lease's one stream of deletions, and who listens to it
//	lease    what entries and waiters are attached to; all are lost with it
//
// A request to etcd may be carried out though its reply is lost, twice, or long
// after we gave up on it or another attempt was answered. Three rules make that
// harmless:
//
//   - A write to an existing key is conditional on its create revision, and one
//     to a wait set on the holder's entry, so a late one does nothing.
//   - Where the revision is unknown, the name is never used again.
//   - A late put into a queue makes an entry that no caller knows of. The process's
//     next caller for that key adopts it, or the lease's next sweep deletes it.
//
// Watches only say when to look. Every decision rests on a linearizable request.
//
// docs/cluster.md specifies what is stored, and how other releases must use it.
