// Package inline makes each call that must inline, on a line of its own that says
// which functions must vanish into it.
package inline

import "github.com/go-synchronized/synchronized"

func Mutex(m *synchronized.Mutex) {
	m.Lock()   // inlines synchronized.(*Mutex).Lock; tuned: lock.(*Lock).Lock; portable: lock.(*Lock).LockPortably
	m.Unlock() // inlines synchronized.(*Mutex).Unlock lock.(*Lock).Unlock
}

func Monitor(m *synchronized.Monitor) {
	m.Lock()   // inlines synchronized.(*Monitor).Lock lock.(*Lock).EnterMonitor
	m.Unlock() // inlines synchronized.(*Monitor).Unlock lock.(*Lock).ExitMonitor
}

func RWMutex(m *synchronized.RWMutex) {
	m.Lock()    // inlines synchronized.(*RWMutex).Lock rw.(*Mutex).Lock
	m.Unlock()  // inlines synchronized.(*RWMutex).Unlock
	m.RLock()   // inlines synchronized.(*RWMutex).RLock rw.(*Mutex).RLock
	m.RUnlock() // inlines synchronized.(*RWMutex).RUnlock rw.(*Mutex).RUnlock
}

func Owner(o *synchronized.Owner, m *synchronized.Monitor) error {
	o.Lock(m)          // inlines synchronized.(*Owner).Lock; tuned: lock.(*Owner).Count
	return o.Unlock(m) // inlines synchronized.(*Owner).Unlock; tuned: lock.(*Owner).Count
}

func Waits(m *synchronized.Monitor, c *synchronized.Cond) {
	m.Wait()   // inlines synchronized.(*Monitor).Wait
	m.Notify() // inlines synchronized.(*Monitor).Notify
	c.Wait()   // inlines synchronized.(*Cond).Wait
	c.Signal() // inlines synchronized.(*Cond).Signal
}
