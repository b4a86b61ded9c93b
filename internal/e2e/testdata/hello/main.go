// Hello counts to 8000 under each of four locks.
package main

import (
	"fmt"
	"sync"

	"github.com/go-synchronized/synchronized"
)

var (
	monitor synchronized.Monitor
	mutex   synchronized.Mutex
	rw      synchronized.RWMutex

	byObject, byMonitor, byMutex, byRW int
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

		rw.Lock()
		byRW++
		rw.Unlock()
	}
}

func main() {
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(count)
	}
	workers.Wait()
	rw.RLock()
	fmt.Println(min(byObject, byMonitor, byMutex, byRW))
	rw.RUnlock()
}
