package badunlock

import "github.com/go-synchronized/synchronized"

func (t *T) outside(f func()) {
	t.mu.Unlock()
	defer t.mu.Lock()
	f()
}

func (t *T) Pauses(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outside(f)
	t.mu.Unlock()
	defer t.mu.Lock()
	f()
}

func (t *T) ChangesSides() {
	t.rw.RLock()
	defer t.rw.Unlock()
	t.rw.RUnlock()
	t.rw.Lock()
}

func (t *T) EitherSide(write bool) {
	if write {
		t.rw.Lock()
	} else {
		t.rw.RLock()
	}
	if write {
		t.rw.Unlock()
	} else {
		t.rw.RUnlock()
	}
}

func (t *T) Flagged() {
	t.mu.Lock()
	early := t.n > 0
	if early {
		t.mu.Unlock()
	}
	if !early {
		t.mu.Unlock()
	}
}

func (t *T) take() { t.mu.Lock() }

func (t *T) ByHelper() {
	t.mu.Lock()
	t.mu.Unlock()
	t.take()
	t.mu.Unlock()
}

func Downgrades(rw *synchronized.RWMonitor) {
	rw.Lock()
	rw.RLock()
	rw.Unlock()
	rw.RUnlock()
}

func handedBack(mu *synchronized.Mutex, locked chan bool) {
	go func() {
		mu.Lock()
		close(locked)
	}()
	func() {
		mu.Lock()
		mu.Unlock()
		<-locked
		mu.Unlock()
	}()
}
