package report

import (
	"fmt"
	"strings"
)

// A Scene is who holds and who waits, across the process.
type Scene struct {
	// Checked says that Check is on. Without it a scene has only the locks that
	// have waiters, and neither an RWMutex's readers nor any HeldAt.
	Checked bool
	// Locks has those on cycles first, and then those with the most entrants.
	Locks  []LockState
	Cycles []Cycle
}

// A LockState is one lock in a scene, with its holders and waiters. Goroutines that wait
// for it at the same place make one party, unless they are holders too.
type LockState struct {
	Name     string
	Holders  []Holder
	Entering []Party // queued for the lock
	Waiting  []Party // in Wait or Await
}

// A Holder is a single goroutine or owner that holds a lock.
type Holder struct {
	Party
	Awaits int // the index in Scene.Locks of what it Wants, or -1
}

// A Cycle is a ring of waits that stood at one instant. Parties[i] waits for the lock at
// index Locks[i] of the scene, which the next party holds.
type Cycle struct {
	Certain bool // no other goroutine can release any of the locks
	Parties []Party
	Locks   []int
}

// Size returns how many goroutines make up parties.
func Size(parties []Party) (n int) {
	for _, p := range parties {
		n += len(p.Goroutines)
	}
	return n
}

// String returns the text of a dump.
func (s *Scene) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Lock dump: %s, %s\n", Count(len(s.Locks), "lock"), Count(len(s.Cycles), "wait cycle"))
	if !s.Checked {
		b.WriteString("Check is off, so only locks that have waiters are listed, without the readers of an RWMutex.\n")
	}
	for _, c := range s.Cycles {
		if c.Certain {
			b.WriteString("\nWait cycle, a certain deadlock:\n")
		} else {
			b.WriteString("\nWait cycle, a deadlock unless another goroutine unlocks:\n")
		}
		for i, p := range c.Parties {
			fmt.Fprintf(&b, "  %s waits for %s, held by %s\n", p.Name, p.Wants, c.Parties[(i+1)%len(c.Parties)].Name)
		}
	}
	for _, l := range s.Locks {
		fmt.Fprintf(&b, "\n%s: %s, %d entering, %d waiting to be notified\n",
			l.Name, Count(len(l.Holders), "known holder"), Size(l.Entering), Size(l.Waiting))
		for _, h := range l.Holders {
			h.write(&b, "  ", false)
		}
		for _, parties := range [...][]Party{l.Entering, l.Waiting} {
			for _, p := range parties {
				p.write(&b, "  ", false)
			}
		}
	}
	return b.String()
}
