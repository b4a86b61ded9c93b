package main

import (
	"fmt"
	"sync"

	"github.com/go-synchronized/synchronized"
)

// These types lock as most code does: in a method, with a deferred unlock.

type ourAccount struct {
	mutex   synchronized.Mutex
	rw      synchronized.RWMutex
	balance int
}

//go:noinline
func (a *ourAccount) deposit() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.balance++
}

//go:noinline
func (a *ourAccount) reset() {
	a.rw.Lock()
	defer a.rw.Unlock()
	a.balance = 0
}

//go:noinline
func (a *ourAccount) check() {
	a.rw.RLock()
	defer a.rw.RUnlock()
	read(a.balance)
}

type monitorAccount struct {
	monitor synchronized.Monitor
	balance int
}

//go:noinline
func (a *monitorAccount) deposit() {
	a.monitor.Lock()
	defer a.monitor.Unlock()
	a.balance++
}

type standardAccount struct {
	mutex   sync.Mutex
	rw      sync.RWMutex
	balance int
}

//go:noinline
func (a *standardAccount) deposit() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.balance++
}

//go:noinline
func (a *standardAccount) reset() {
	a.rw.Lock()
	defer a.rw.Unlock()
	a.balance = 0
}

//go:noinline
func (a *standardAccount) check() {
	a.rw.RLock()
	defer a.rw.RUnlock()
	read(a.balance)
}

type rwMonitorAccount struct {
	rw      synchronized.RWMonitor
	balance int
}

//go:noinline
func (a *rwMonitorAccount) reset() {
	a.rw.Lock()
	defer a.rw.Unlock()
	a.balance = 0
}

//go:noinline
func (a *rwMonitorAccount) check() {
	a.rw.RLock()
	defer a.rw.RUnlock()
	read(a.balance)
}

// A smallAccount is the peer of a monitorAccount.
type smallAccount struct {
	mutex   sync.Mutex
	balance int
}

//go:noinline
func (a *smallAccount) deposit() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.balance++
}

// inTurn calls method on one of count objects after another.
func inTurn[T any](count int, method func(*T)) trial {
	objects := make([]T, count)
	return timed(func(n int) {
		for i := 0; n > 0; n, i = n-1, step(i, count) {
			method(&objects[i])
		}
	})
}

func methodRow[T, P any](name, peer string, target float64, ours func(*T), theirs func(*P)) row {
	var parts []row
	for _, count := range []int{1, 1024 * *scale} {
		parts = append(parts, row{work: fmt.Sprintf("worst: %d objects", count), ours: inTurn(count, ours), theirs: inTurn(count, theirs)})
	}
	return row{number: 20, work: name + ", in a method", peer: peer, target: target, parts: parts, combine: worst}
}

func methodRows() []row {
	mutex, monitor := new(ourAccount), new(monitorAccount)
	return []row{
		methodRow("Mutex", "sync.Mutex", 1.15, (*ourAccount).deposit, (*standardAccount).deposit),
		methodRow("Monitor", "sync.Mutex", 1.15, (*monitorAccount).deposit, (*smallAccount).deposit),
		methodRow("RWMutex to write", "sync.RWMutex", 1.15, (*ourAccount).reset, (*standardAccount).reset),
		methodRow("RWMutex to read", "sync.RWMutex", 1.15, (*ourAccount).check, (*standardAccount).check),
		methodRow("RWMonitor to write", "sync.RWMutex", 0, (*rwMonitorAccount).reset, (*standardAccount).reset),
		methodRow("RWMonitor to read", "sync.RWMutex", 0, (*rwMonitorAccount).check, (*standardAccount).check),
		namedRow("Mutex with a class", 2000),
		namedRow("Mutex with a class and a bias", 1<<30),
		unbiasedRow("Mutex", &mutex.mutex, mutex.deposit, new(standardAccount).deposit),
		unbiasedRow("Monitor", &monitor.monitor, monitor.deposit, new(smallAccount).deposit),
	}
}

// namedRow has a new goroutine take over after each streak of calls. A long streak earns a bias.
func namedRow(name string, streak int) row {
	byStreaks := func(method func()) trial {
		return timed(func(n int) {
			for ; n > 0; n -= streak {
				var user sync.WaitGroup
				user.Go(func() {
					for range min(n, streak) {
						method()
					}
				})
				user.Wait()
			}
		})
	}
	named := func(n int) cost {
		a := new(ourAccount)
		a.mutex.SetClass(synchronized.NewClass("accounts", synchronized.ClassOptions{}))
		return byStreaks(a.deposit)(n)
	}
	return row{number: 20, work: name + ", in a method", peer: "sync.Mutex", ours: named, theirs: byStreaks(new(standardAccount).deposit)}
}

// unbiasedRow gives l, which ours takes, a class that is BiasOff.
func unbiasedRow(name string, l interface{ SetClass(*synchronized.Class) }, ours, theirs func()) row {
	l.SetClass(synchronized.NewClass("unbiased", synchronized.ClassOptions{Bias: synchronized.BiasOff}))
	repeated := func(method func()) trial {
		return timed(func(n int) {
			for range n {
				method()
			}
		})
	}
	return row{number: 20, work: name + " with BiasOff, in a method", peer: "sync.Mutex", ours: repeated(ours), theirs: repeated(theirs)}
}
