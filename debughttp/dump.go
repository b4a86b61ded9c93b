package debughttp

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/profile"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// These are the most items that each list may have.
const (
	maxHot        = 20
	maxLocks      = 200
	maxCycles     = 20
	maxCycleSteps = 100
	maxClasses    = 200
	maxParties    = 10
	maxGoroutines = 100
	maxFrames     = 20
)

// A list is the first few of something, and a count of the rest.
type list[T any] struct {
	Items   []T `json:"items"`
	Omitted int `json:"omitted"`
}

func listOf[S, T any](all []S, most int, convert func(S) T) list[T] {
	l := list[T]{Items: []T{}, Omitted: max(len(all)-most, 0)}
	for _, s := range all[:len(all)-l.Omitted] {
		l.Items = append(l.Items, convert(s))
	}
	return l
}

func same[T any](v T) T { return v }

// Len returns the number of items, including those that were omitted.
func (l list[T]) Len() int { return len(l.Items) + l.Omitted }

// A dump is the JSON document, and what the page shows.
type dump struct {
	Check   bool            `json:"check"`
	Cycles  list[cycle]     `json:"cycles"`
	Locks   list[lockState] `json:"locks"`
	Classes list[class]     `json:"classes"`

	Profile bool            `json:"profile"`
	Stacks  bool            `json:"stacks"`
	Hot     list[hotLock]   `json:"hot"`
	Bounds  []time.Duration `json:"wait_time_bounds_ns"`
}

type cycle struct {
	Certain bool       `json:"certain"`
	Steps   list[step] `json:"steps"`
}

type step struct {
	Name  string `json:"name"`
	Holds string `json:"holds"`
	Wants string `json:"wants"`
}

type lockState struct {
	Name     string      `json:"name"`
	Holders  list[party] `json:"holders"`
	Entering list[party] `json:"entering"`
	Waiting  list[party] `json:"waiting"`
}

type party struct {
	Name       string        `json:"name"`
	Goroutines list[uint64]  `json:"goroutines"`
	State      string        `json:"state,omitempty"`
	Stack      list[frame]   `json:"stack"`
	Wants      string        `json:"wants,omitempty"`
	Waited     time.Duration `json:"waited_ns,omitempty"`
	Reading    bool          `json:"reading,omitempty"`
	HeldAt     list[frame]   `json:"held_at"`
	Held       time.Duration `json:"held_ns,omitempty"`
}

type frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

type class struct {
	Name string `json:"name"`
	waitCounts
	Inflations      uint64 `json:"inflations"`
	Revocations     uint64 `json:"revocations"`
	BulkRebiases    uint64 `json:"bulk_rebiases"`
	BulkRevocations uint64 `json:"bulk_revocations"`
}

func newDump(s *report.Scene, stacks bool) dump {
	classes := []class{newClass(names.DefaultClass, lock.Default())}
	for _, c := range lock.Classes() {
		classes = append(classes, newClass(c.Name(), c))
	}
	slices.SortStableFunc(classes, func(a, b class) int { return cmp.Compare(b.TimeWaited, a.TimeWaited) })
	return dump{
		Check:   s.Checked,
		Cycles:  listOf(s.Cycles, maxCycles, newCycle),
		Locks:   listOf(s.Locks, maxLocks, newLockState),
		Classes: listOf(classes, maxClasses, same),

		Profile: profile.On(),
		Stacks:  stacks,
		Hot:     listOf(hottest(s, profile.Recent()), maxHot, same),
		Bounds:  watch.Bounds[:],
	}
}

func newCycle(c report.Cycle) cycle {
	return cycle{c.Certain, listOf(c.Parties, maxCycleSteps, func(p report.Party) step { return step{p.Name, p.Holds, p.Wants} })}
}

func newLockState(l report.LockState) lockState {
	return lockState{
		Name:     l.Name,
		Holders:  listOf(l.Holders, maxParties, func(h report.Holder) party { return newParty(h.Party) }),
		Entering: listOf(l.Entering, maxParties, newParty),
		Waiting:  listOf(l.Waiting, maxParties, newParty),
	}
}

func newParty(p report.Party) party {
	newFrame := func(f stack.Frame) frame { return frame{f.Function, f.File, f.Line} }
	return party{
		Name:       shortName(p),
		Goroutines: listOf(p.Goroutines, maxGoroutines, same),
		State:      p.State,
		Stack:      listOf(p.Stack, maxFrames, newFrame),
		Wants:      p.Wants,
		Waited:     p.Waited,
		Reading:    p.Reading,
		HeldAt:     listOf(p.HeldAt, maxFrames, newFrame),
		Held:       p.Held,
	}
}

func shortName(p report.Party) string {
	if len(p.Goroutines) > 1 {
		return report.Count(len(p.Goroutines), "goroutine")
	}
	return p.Name
}

func newClass(name string, c *lock.Class) class {
	return class{
		Name:            names.Cut(name),
		waitCounts:      countsOf(c.Watched().Totals()),
		Inflations:      c.Count(lock.Inflations),
		Revocations:     c.Count(lock.Revocations),
		BulkRebiases:    c.Count(lock.BulkRebiases),
		BulkRevocations: c.Count(lock.BulkRevocations),
	}
}
