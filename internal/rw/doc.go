// Package rw builds two read-write locks on an exclusive one: [Mutex], under Go's rules, and
// [Monitor], under Java's. Both use the protocol below.
//
// The exclusive lock is called the turnstile. A writer keeps it from start to finish, so
// the turnstile gives writers their queueing, fairness, bias and cancellation. Readers
// count themselves in a state word, whose flags rw.go explains:
//
//	| readers, 34 bits | queued writers, 24 bits | marked | spread | fair | parked | draining | writing |
//
//	state     flag      a new reader  the turnstile's holder
//	open      none      gets in       there is none, or it has yet to set a flag or to release
//	draining  draining  sleeps        waits for the readers to leave
//	written   writing   sleeps        has the lock
//
// A writer takes the turnstile, sets draining if there are readers, and sets writing once
// they have left (write.go). The last reader to leave wakes it.
//
// A reader adds itself first and looks at the flags afterwards, so that it needs only one
// atomic operation. It takes itself out again if it may not stay (read.go). So the count
// can be above zero for a moment even while a writer has the lock, and a reader that is
// turned away may be the one that has to wake a draining writer.
//
// Whoever ends a write, or gives up waiting for the readers, lets in all of the sleeping
// readers before it releases the turnstile, so writers can't starve them.
// The lock is then open until the next queued writer has woken and taken the turnstile. New
// readers overtake that writer meanwhile, unless it is overdue: see [lock.Lock.MayPass].
// On few processors, crowd.go keeps the readers that were let in from forming a convoy.
//
// In a fair class readers go through the turnstile instead, which puts them and the
// writers in one queue.
//
// A Mutex that many cores read may count its readers outside the word (spread.go). A Monitor
// also lists who its readers are (roll.go), so that they can re-enter.
package rw
