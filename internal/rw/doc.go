// Package rw builds read-write locks on an exclusive one.
//
// The exclusive lock is called the turnstile. A writer keeps it from start to finish, so
// the turnstile gives writers their queueing, fairness, bias and cancellation. Readers
// count themselves in a state word:
//
//	| readers, 32 bits | queued writers, 24 bits | marked | spread | fair | parked | draining | writing |
//
//	state     flag      a new reader                 the turnstile's holder
//	open                gets in                      none, or about to move on
//	draining  draining  sleeps                       waits for the readers to leave
//	written   writing   sleeps                       has the lock
//
// A writer takes the turnstile, sets draining if there are readers, and sets writing once
// they have left (write.go). The last reader to leave wakes it.
//
// A reader adds itself first and looks at the flags afterwards, so that it needs only one
// atomic operation. It takes itself out again if it may not stay (read.go).
//
// Whoever ends a write, or gives up waiting for the readers, lets in all of the sleeping
// readers before it releases the turnstile, so writers can't starve them. While the lock is
// open and writers are queued, readers overtake those writers until the first is overdue:
// see [lock.Lock.MayPass].
//
// In a fair class readers go through the turnstile instead, which puts them and the
// writers in one queue.
package rw
