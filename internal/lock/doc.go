// Package lock is the state machine behind every exclusive lock.
//
// A [Lock] is a mark word, which says who holds it, and a pointer to a record, which most
// locks never need. The word is laid out as follows.
//
//	| owner, 48 bits | holds, 11 bits | marked | used | entering | careful | biased |
//
// # States
//
// The states have the names that HotSpot gives them. A record is at rest unless a queue's
// or a bias's has displaced it: see record.go.
//
//	state     word                      record
//	unlocked  no holds                  at rest: nil, the class's, or the lock's own
//	thin      owner and holds           at rest
//	inflated  as unlocked or thin       a queue's
//	biasable  biased                    at rest
//	biased    biased, and an owner      a bias's, which has the holds
//
//	from      to        who, and how                                   where
//	unlocked  thin      an entrant, by compare-and-swap                thin.go
//	thin      unlocked  the holder, by a store                         thin.go
//	thin      inflated  whoever is about to sleep, under the latch     inflated.go
//	inflated  thin      whoever empties the queue, under the latch     inflated.go
//	thin      biased    the holder, after a streak, under the latch    biased.go
//	biasable  biased    the first entrant, under the latch             biased.go
//	biased    biased    an entrant, if the bias is idle and has lapsed biased.go
//	biased    thin      anyone, after a fence, under the latch         biased.go
//
// # Words
//
//   - A light store is a plain store, which the same goroutine's later loads can overtake.
//   - A barrier prevents that for the goroutine that makes it. It costs one atomic
//     operation.
//   - A fence acts as a barrier on every core at once. It costs microseconds, so the rare
//     side of a protocol fences in order that the common side needs no barrier.
//   - The latch is a spin lock for the engine's own data, which is found by the lock's
//     address.
//   - The signal is a word in the record, by which sleepers ask for work from a release.
//   - An entrant is a caller that wants the lock. The successor is the first in the entry
//     queue, or else the first of the waiters that have been roused: see file.go.
//   - The favoured one is the goroutine or owner that a lock is biased to.
//   - The tuned build has light stores, fences and assembly. In any other, a light store is
//     an atomic one, and barriers and fences are not needed.
//
// # Rules
//
// Three rules hold in every state.
//
// Only a release changes who holds a word. So a holder can use light stores, and all that
// others want of it goes in the signal, which every release reads after its store. gate.go
// says why a release and a sleeper can't miss each other.
//
// The record changes only under the latch. Nobody fences or parks while holding the latch.
//
// The next holder may reset or copy the lock while a release is still returning. So once a
// release has taken effect it only reads the lock, unless the record has a queue. Those
// in the queue are still inside their calls, so no correct program resets the lock then.
//
// # A contended call
//
// A call that fails on the fast path (fast.go) goes to [Lock.Acquire]. That tries the lock
// in whatever state it is (thin.go), spins briefly, and then joins the entry queue and
// sleeps (contend.go). A release that finds the signal raised wakes the successor
// (inflated.go). Nobody is ever handed the lock: the successor takes it for itself, and a
// newcomer may get there first. fairness.go decides when newcomers may try.
//
// # A wait
//
// A monitor's waiter sleeps in the queue's wait set (wait.go), and a Cond's in that Cond. Where
// order matters, a notification (notify.go) moves either sort to the entry queue or to a file (file.go).
// An awaiter needs no notification, since every release stirs it (await.go).
package lock
