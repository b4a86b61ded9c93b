// Hello counts to 8000 under each of three locks.
package main

import (
	"fmt"
	"sync"

	"github.com/go-synchronized/synchronized"
)

var (
	monitor synchronized.Monitor
	mutex   synchronized.Mutex

	byObject, byMonitor, byMutex int
)

func count() {
	for range 1000 {
		synchronized.Do(&byObject, func() {
			synchronized.Do(&byObject, func() { byObject++ })
		})

		monitor.Lock()
		byMonitor++
		monitor.Unlock()

		mutex.Lock()
		byMutex++
		mutex.Unlock()
	}
}

func main() {
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(count)
	}
	workers.Wait()
	fmt.Println(min(byObject, byMonitor, byMutex))
}
