// Package cluster is a monitor for every string key, shared by all the
// processes that use one etcd cluster and one prefix.
//
// [Locks.Do] runs a function, the section, while it holds a key. The owner of
// the hold is the context that the section receives: calls made with that
// context re-enter, and it is cancelled if the hold is lost.
//
// A hold rests on a lease, and a lease can't stop a process that is paused or
// ignores its context from going on after another has taken the key. Whatever a
// section writes to must therefore check [Hold.Token].
package cluster

// The parts, from the caller down to etcd:
//
//	section  one call of Do, and the context that f receives
//	monitor  an owner's holds on one key, counted across nested sections
//	line     the process's callers for one key, who take a Keyed lock in turn
//	entry    the process's place in the key's queue in etcd; the oldest holds
//	waiter   a place in the key's wait set in etcd
//	lease    what entries and waiters are attached to; all are lost with it
//
// A request to etcd may be carried out though its reply is lost, twice, or long
// after we gave up on it. Three rules make that harmless:
//
//   - A write to an existing key is conditional on its create revision, and one
//     to a wait set on the holder's entry, so a late one does nothing.
//   - Where the revision is unknown, the name is never used again.
//   - A late put into a queue makes an entry that nobody claims. The process's
//     next caller for that key adopts it, or the lease's next sweep deletes it.
//
// Watches only say when to look. Every decision rests on a linearizable request.
//
// docs/cluster.md specifies what is stored, and how other releases must use it.
