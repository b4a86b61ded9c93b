// This program hangs in the way that its argument names.
package main

import (
	"os"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized"
)

func main() {
	var a, b synchronized.Monitor
	var m synchronized.Mutex
	var others sync.WaitGroup
	switch os.Args[1] {
	case "after-contention":
		a.Do(func() {
			others.Go(func() { a.Do(func() {}) })
			time.Sleep(50 * time.Millisecond) // Sweeps see the waiter.
		})
	case "wait":
		a.Do(a.Wait)
	case "stall":
		a.Do(func() {
			others.Go(func() { a.Do(func() {}) })
			others.Wait()
		})
	case "monitors":
		a.Lock()
		others.Add(1)
		go b.Do(func() {
			others.Done()
			a.Lock()
		})
		others.Wait()
		b.Lock()
	case "mutex":
		m.Lock()
		m.Lock()
	}
	select {}
}
