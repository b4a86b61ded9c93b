// States takes one live monitor through each of its states, and prints what
// Inspect says at every step.
package main

import (
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/go-synchronized/synchronized"
)

func main() { run(os.Stdout) }

func run(out io.Writer) {
	// An eager class biases to the first comer, as HotSpot did. By default a
	// lock has to earn its bias with a streak of some thousands.
	class := synchronized.NewClass("demo", synchronized.ClassOptions{Bias: synchronized.BiasEager})
	var m synchronized.Monitor
	m.SetClass(class)
	show := func(step string) { fmt.Fprintf(out, "%s\n\t%v\n", step, synchronized.Inspect(&m)) }

	show("A new monitor")
	m.Lock()
	show("A enters")
	m.Lock()
	show("A re-enters")
	m.Unlock()
	m.Unlock()
	show("A leaves, and keeps the bias")

	<-start(func() { m.Do(func() { show("B enters, which revokes the bias") }) })
	show("B leaves")

	m.Lock()
	show("A enters")
	done := start(func() { m.Do(m.Wait) })
	until(&m, func(s synchronized.Snapshot) bool { return s.Entering == 1 })
	show("B blocks")
	m.Unlock()
	until(&m, func(s synchronized.Snapshot) bool { return s.Waiting == 1 })
	show("A leaves; B enters and waits")

	m.Lock()
	m.Notify()
	show("A enters and notifies, which moves B to the entry queue")
	m.Unlock()
	<-done
	show("Both leave, and the monitor deflates")

	fmt.Fprintf(out, "%+v\n", class.Stats())
}

// start runs f on another goroutine, and closes the channel when it returns.
func start(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

func until(m *synchronized.Monitor, ready func(synchronized.Snapshot) bool) {
	for !ready(synchronized.Inspect(m)) {
		runtime.Gosched()
	}
}
