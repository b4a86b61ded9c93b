package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/queued"
)

// A condition is a lock and a way to wait on it.
type condition struct {
	sync.Locker
	wait, signal, broadcast func()
	await                   func(ready func() bool) // if set, it stands in for the other three
}

// until waits, with the lock held, until ready reports true.
func (c condition) until(ready func() bool) {
	if c.await != nil {
		c.await(ready)
		return
	}
	for !ready() {
		c.wait()
	}
}

func awaitCondition() condition {
	m := new(synchronized.Monitor)
	return condition{Locker: m, broadcast: func() {}, await: func(ready func() bool) { _ = m.Await(context.Background(), ready) }}
}

func monitorCondition() condition {
	m := new(synchronized.Monitor)
	return condition{m, m.Wait, m.Notify, m.NotifyAll, nil}
}

func ourCondition() condition      { return oursOn(new(synchronized.Mutex)) }
func standardCondition() condition { return standardOn(new(sync.Mutex)) }

func standardOn(l sync.Locker) condition {
	c := sync.NewCond(l)
	return condition{l, c.Wait, c.Signal, c.Broadcast, nil}
}

func oursOn(l sync.Locker) condition {
	c := synchronized.NewCond(l)
	return condition{l, c.Wait, c.Signal, c.Broadcast, nil}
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
		{number: 8, work: "Await, " + crowd, peer: "sync.Cond",
			ours: oneSlot(producers, consumers, awaitCondition()), theirs: oneSlot(producers, consumers, standardCondition())},
		{number: 8, work: fmt.Sprintf("Latch, %d goroutines that then work for 10 µs", consumers), peer: "sync.WaitGroup", ops: 20 * consumers,
			ours: startTogether(consumers, ourLatch), theirs: startTogether(consumers, standardLatch)},
	}
	for _, micros := range []int{0, 30} {
		rounds, work := fmt.Sprintf("barrier of %d goroutines, %d µs of work", 2*sides, micros), 10*micros*hundredNanos()
		rows = append(rows,
			row{number: 8, work: "Monitor, " + rounds, peer: "sync.Cond",
				ours: barrier(2*sides, work, monitorCondition()), theirs: barrier(2*sides, work, standardCondition())},
			row{number: 8, work: "Cond, " + rounds, peer: "sync.Cond",
				ours: barrier(2*sides, work, ourCondition()), theirs: barrier(2*sides, work, standardCondition())},
			row{number: 8, work: "Await, " + rounds, peer: "sync.Cond",
				ours: barrier(2*sides, work, awaitCondition()), theirs: barrier(2*sides, work, standardCondition())})
	}
	return append(rows, row{number: 8, work: fmt.Sprintf("Await, barrier of %d goroutines that each send, on busy cores", consumers),
		peer: "sync.Cond", ops: 10 * consumers,
		ours: sendingBarrier(consumers, awaitCondition), theirs: sendingBarrier(consumers, standardCondition)})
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
			ready := func() bool { return left == 0 || full != (g < producers) }
			for over := false; !over; {
				c.Lock()
				c.until(ready)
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
		round := 0
		ready := func() bool { return arrived/parties != round }
		for range n {
			c.Lock()
			round = arrived / parties
			arrived++
			if arrived%parties == 0 {
				c.broadcast()
			}
			c.until(ready)
			c.Unlock()
			rest(steps)
		}
	})
}

// A sender is a lock whose every release is followed by a message.
type sender struct {
	sync.Locker
	to *partner
}

func (s sender) Unlock() {
	s.Locker.Unlock()
	s.to.send()
}

// sendingBarrier has each party wake another goroutine, which takes the next party's place on the processor.
func sendingBarrier(parties int, newCondition func() condition) trial {
	return func(n int) cost {
		c, p := newCondition(), &partner{messages: make(chan struct{}, parties)}
		c.Locker = sender{c.Locker, p}
		go p.serve()
		defer close(p.messages)
		defer fillRunQueues()()
		return barrier(parties, 0, c)(n)
	}
}

func ourLatch(count int) (countDown, wait func()) {
	l := queued.NewLatch(int64(count))
	return l.CountDown, l.Wait
}

func standardLatch(count int) (countDown, wait func()) {
	l := new(sync.WaitGroup)
	l.Add(count)
	return l.Done, l.Wait
}

// startTogether has each group of new goroutines wait until all of it has arrived.
func startTogether(group int, newLatch func(count int) (countDown, wait func())) trial {
	return timed(func(n int) {
		for range n / group {
			countDown, wait := newLatch(group)
			var all sync.WaitGroup
			for range group {
				all.Go(func() {
					countDown()
					wait()
					busy(100 * hundredNanos())
				})
			}
			all.Wait()
		}
	})
}
