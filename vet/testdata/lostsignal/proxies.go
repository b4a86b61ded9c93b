package lostsignal

import "sync"

// A Dovecote leaves its wait to a goroutine, so as to select on a second channel.
type Dovecote struct {
	mu    sync.Mutex
	cond  *sync.Cond
	doves int
}

func (d *Dovecote) Await(quit chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	home := make(chan struct{})
	go func() {
		d.cond.Wait() // want `this goroutine waits with its starter's lock`
		close(home)
	}()
	select {
	case <-home:
	case <-quit:
		d.cond.Broadcast()
		<-home
	}
}

func (d *Dovecote) Watch(quit chan struct{}) {
	home := make(chan struct{})
	go func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		for d.doves == 0 {
			d.cond.Wait()
		}
		close(home)
	}()
	select {
	case <-home:
	case <-quit:
	}
}

// Linger lets go of the lock only once the goroutine has it back.
func (d *Dovecote) Linger(quit chan struct{}) {
	d.mu.Lock()
	home := make(chan struct{})
	go func() {
		for d.doves == 0 {
			d.cond.Wait()
		}
		close(home)
	}()
	select {
	case <-home:
		d.mu.Unlock()
	case <-quit:
		go func() { <-home; d.mu.Unlock() }()
	}
}
