package heldwait

import "sync"

// A Quarry's wait and its worker's acquisition are each several calls deep.
type Quarry struct {
	mu      sync.Mutex
	workers sync.WaitGroup
	stones  int
}

func (q *Quarry) Dig() {
	q.workers.Add(1)
	go func() {
		defer q.workers.Done()
		q.blast()
	}()
}

func (q *Quarry) blast() { q.haul() }
func (q *Quarry) haul()  { q.weigh() }
func (q *Quarry) weigh() { q.mu.Lock(); q.stones++; q.mu.Unlock() }

func (q *Quarry) Abandon() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dismiss() // want `q.mu is held during dismiss -> recall -> muster -> q.workers.Wait`
}

func (q *Quarry) dismiss() { q.recall() }
func (q *Quarry) recall()  { q.muster() }
func (q *Quarry) muster()  { q.workers.Wait() }

// A Mine's two ways are too long to be believed.
type Mine struct {
	mu     sync.Mutex
	miners sync.WaitGroup
}

func (m *Mine) Dig()   { m.miners.Go(func() { m.down1() }) }
func (m *Mine) down1() { m.down2() }
func (m *Mine) down2() { m.down3() }
func (m *Mine) down3() { m.down4() }
func (m *Mine) down4() { m.down5() }
func (m *Mine) down5() { m.mu.Lock(); m.mu.Unlock() }

func (m *Mine) Abandon() { m.mu.Lock(); m.up1(); m.mu.Unlock() }
func (m *Mine) up1()     { m.up2() }
func (m *Mine) up2()     { m.up3() }
func (m *Mine) up3()     { m.up4() }
func (m *Mine) up4()     { m.up5() }
func (m *Mine) up5()     { m.miners.Wait() }
