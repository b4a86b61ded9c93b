package unusedignore

import "sync"

type Box struct {
	mu sync.Mutex
	n  int // guarded by mu
}

func (b *Box) Used(c chan int) {
	b.n++ //synchronized:ignore any reason
	b.n++ //synchronized:ignore guarded by the caller
	// Synchronized:Ignore GUARDED on the next line
	b.n++
	b.mu.Lock() //synchronized:ignore for a report of synchronized test
	defer b.mu.Unlock()
	c <- 1 //synchronized:ignore heldcall, though that is switched off
}

func (b *Box) Unused() {
	b.mu.Lock() //synchronized:ignore relock // want `silences no finding of relock`
	b.n++       //synchronized:ignore once needed // want `silences no finding; remove it \(unusedignore\)`
	b.mu.Unlock()
	b.n++ //synchronized:ignore guarded, lockorder // want `silences no finding of lockorder;`
}
