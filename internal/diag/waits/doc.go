// Package waits knows who waits for which lock, and finds cycles and stalls.
//
// The wait graph is never stored. Its vertices are goroutines and owners, and an edge leads
// from each one that is blocked to whoever holds the lock that it wants. The registry finds
// the wait that a goroutine is in (registry.go), and the lock itself says who holds it. A
// [Link] is a copy of one wait, and so of one edge.
//
// A sleeper only lists itself in the registry, and sees to it that a sweep will come
// (alarm.go). So a lock that doesn't block pays nothing. The sweep (sweep.go) takes a
// census of the waits that have lasted (census.go), and follows each to the lock's holder,
// to the lock that the holder waits for, and so on (search.go).
//
// The search reads each edge at a different time, so a cycle counts only if it still stands
// at a second look (cycle.go). A cycle is certain if none of its locks can be released by
// anyone but its holder. A certain cycle is broken when found if one of its calls can return
// an error, and is otherwise reported. Any other cycle is reported once it has lasted for
// the stall time.
//
// The sweep also times each hold that is in someone's way (hold.go), and reports a stall
// when one lasts too long (stall.go). In a testing/synctest bubble there are no sweeps: see
// bubble.go. A sweep leaves out the waits that can tell it nothing new (stock.go).
//
// # Words
//
//   - A line is any list of callers that wait for a lock, and not for a condition.
//   - A sighting is one lock in a census, with its holders and waits. A view is a census
//     with everyone's stacks, from which a report is written.
//   - A tenure is one hold that keeps someone out, from when that was first seen.
//   - An account is what is remembered of a lock between sweeps: its tenure and its debts.
//     A ledger has accounts.
//   - Debts are the time that callers have waited, until the profile bills a release for it.
//   - A miss is a call that gave up behind a long tenure.
//   - To blame a tenure is to note that a report has covered it.
package waits
