package door

import "sync"

type Door struct{ Mu sync.Mutex }

func (d *Door) Open() {
	d.Mu.Lock()
	defer d.Mu.Unlock()
}

// Slam has the finding.
func (d *Door) Slam() {
	d.Mu.Lock()
	defer d.Mu.Unlock()
	d.Open() // want `that deadlocks \[door.go:14: d.Mu is locked here\] \[door.go:8: Open calls d.Mu.Lock\]$`
}
