package waits

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Survey describes every lock that has waiters, or that Check knows to be held.
func Survey() *report.Scene {
	checker := check.Active()
	return takeCensus(checker, nil).look(checker).scene(checker != nil)
}

// Glance is Survey without any goroutine's stack or state. It doesn't stop the world.
func Glance() *report.Scene {
	checker := check.Active()
	return takeCensus(checker, nil).glance().scene(checker != nil)
}

func (v view) scene(checked bool) *report.Scene {
	cycles := slices.DeleteFunc(v.cycles(false), func(c *Cycle) bool { return !c.stands() })
	watch.Subscribe()
	rank := map[uint64]int{}
	for _, c := range cycles {
		for _, l := range c.Links {
			rank[l.Lock.Place] = -1
		}
	}
	locks := slices.SortedFunc(maps.Values(v.locks), func(a, b *sighting) int {
		return cmp.Or(rank[a.name.Place]-rank[b.name.Place], len(b.entering)-len(a.entering),
			len(b.waiting)-len(a.waiting), cmp.Compare(a.name.Place, b.name.Place))
	})
	index := map[uint64]int{}
	for i, s := range locks {
		index[s.name.Place] = i
	}

	scene := &report.Scene{Checked: checked}
	waiters := func(links []*Link) (parties []report.Party) {
		for _, l := range links {
			parties = append(parties, l.party(v.stacks))
		}
		return merge(parties, func(i int) bool { return v.holders[links[i].Goroutine] || v.holders[links[i].ID.Principal()] })
	}
	for _, s := range locks {
		lock := report.LockState{Name: s.name.String(), Entering: waiters(s.entering), Waiting: waiters(s.waiting)}
		for i := range lock.Waiting {
			lock.Waiting[i].Wants = ""
		}
		for _, h := range s.holds {
			holder := report.Holder{Party: v.holder(h), Awaits: -1}
			if l, ok := v.entrant[h.ID]; ok {
				holder.Awaits = index[l.Lock.Place]
			}
			lock.Holders = append(lock.Holders, holder)
		}
		scene.Locks = append(scene.Locks, lock)
	}
	for _, c := range cycles {
		cycle := report.Cycle{Certain: c.certain(), Parties: c.parties(v.stacks)}
		for _, l := range c.Links {
			cycle.Locks = append(cycle.Locks, index[l.Lock.Place])
		}
		scene.Cycles = append(scene.Cycles, cycle)
	}
	return scene
}
