package main

import (
	"fmt"
	"sync"

	"github.com/go-synchronized/synchronized"
)

// A condition is a lock and a way to wait on it.
type condition struct {
	sync.Locker
	wait, signal, broadcast func()
}

func monitorCondition() condition {
	m := new(synchronized.Monitor)
	return condition{m, m.Wait, m.Notify, m.NotifyAll}
}

func ourCondition() condition      { return oursOn(new(synchronized.Mutex)) }
func standardCondition() condition { return standardOn(new(sync.Mutex)) }

func standardOn(l sync.Locker) condition {
	c := sync.NewCond(l)
	return condition{l, c.Wait, c.Signal, c.Broadcast}
}

func oursOn(l sync.Locker) condition {
	c := synchronized.NewCond(l)
	return condition{l, c.Wait, c.Signal, c.Broadcast}
}

func waitRows() []row {
	sides := 8 * *scale
	queue := fmt.Sprintf("queue of %d, %d producers and %d consumers", capacity, sides, sides)
	producers, consumers := 2, 100**scale
	crowd := fmt.Sprintf("one slot, %d producers and %d consumers, waking all", producers, consumers)
	one := func(c condition) trial { return boundedQueue(sides, c, c, c.broadcast, c.broadcast) }
	two := func(l sync.Locker, on func(sync.Locker) condition) trial {
		notFull, notEmpty := on(l), on(l)
		return boundedQueue(sides, notFull, notEmpty, notFull.signal, notEmpty.signal)
	}
	rows := []row{
		{number: 8, work: "Monitor, ping-pong", peer: "sync.Cond", target: 1.7,
			ours: pingPong(monitorCondition()), theirs: pingPong(standardCondition())},
		{number: 8, work: "Monitor, " + queue, peer: "sync.Cond", target: 1.25,
			ours: one(monitorCondition()), theirs: one(standardCondition())},
		{number: 8, work: "Cond, ping-pong", peer: "sync.Cond", target: 1.5,
			ours: pingPong(ourCondition()), theirs: pingPong(standardCondition())},
		{number: 8, work: "two Conds, " + queue, peer: "two sync.Conds", target: 1.25,
			ours: two(new(synchronized.Mutex), oursOn), theirs: two(new(sync.Mutex), standardOn)},
		{number: 8, work: "Monitor, " + crowd, peer: "sync.Cond",
			ours: oneSlot(producers, consumers, monitorCondition()), theirs: oneSlot(producers, consumers, standardCondition())},
		{number: 8, work: "Cond, " + crowd, peer: "sync.Cond",
			ours: oneSlot(producers, consumers, ourCondition()), theirs: oneSlot(producers, consumers, standardCondition())},
	}
	for _, micros := range []int{0, 30} {
		rounds, work := fmt.Sprintf("barrier of %d goroutines, %d µs of work", 2*sides, micros), 10*micros*hundredNanos()
		rows = append(rows,
			row{number: 8, work: "Monitor, " + rounds, peer: "sync.Cond",
				ours: barrier(2*sides, work, monitorCondition()), theirs: barrier(2*sides, work, standardCondition())},
			row{number: 8, work: "Cond, " + rounds, peer: "sync.Cond",
				ours: barrier(2*sides, work, ourCondition()), theirs: barrier(2*sides, work, standardCondition())})
	}
	return rows
}

func pingPong(c condition) trial {
	turn := 0
	return together(2, func(g, n int) {
		for range n {
			c.Lock()
			for turn != g {
				c.wait()
			}
			turn = 1 - g
			c.signal()
			c.Unlock()
		}
	})
}

const capacity = 16

func boundedQueue(sides int, notFull, notEmpty condition, madeRoom, added func()) trial {
	length := 0
	return together(2*sides, func(g, n int) {
		c, blockedAt, change, tell := notFull, capacity, 1, added
		if g%2 == 1 {
			c, blockedAt, change, tell = notEmpty, 0, -1, madeRoom
		}
		for range n {
			c.Lock()
			for length == blockedAt {
				c.wait()
			}
			length += change
			tell()
			c.Unlock()
		}
	})
}

// oneSlot has many more consumers than producers, so most of those that a broadcast wakes find nothing.
func oneSlot(producers, consumers int, c condition) trial {
	return func(n int) cost {
		full, left := false, n
		return together(producers+consumers, func(g, _ int) {
			for over := false; !over; {
				c.Lock()
				for left > 0 && full == (g < producers) {
					c.wait()
				}
				over = left == 0
				if full && !over {
					left--
				}
				full = !full
				c.broadcast()
				c.Unlock()
			}
		})(n)
	}
}

func barrier(parties, steps int, c condition) trial {
	arrived := 0
	return together(parties, func(_, n int) {
		for range n {
			c.Lock()
			round := arrived / parties
			arrived++
			if arrived%parties == 0 {
				c.broadcast()
			}
			for arrived/parties == round {
				c.wait()
			}
			c.Unlock()
			rest(steps)
		}
	})
}
