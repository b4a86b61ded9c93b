package unreleased

import "sync"

// The screen stays locked on the way out, so that nothing more is drawn.
func render(screen *sync.Mutex, last bool, exit func()) {
	screen.Lock()
	if last {
		exit()
		return
	}
	screen.Unlock()
}
