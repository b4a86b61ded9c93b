package conformance_test

import (
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// An RWMonitor that many cores read splits its list of readers.
func TestE3_ReadHoldsOutlastTheSplitOfTheRoll(t *testing.T) {
	m := new(synchronized.RWMonitor)
	engine := rwMonitorEngine(m)
	readers := make([]*locktest.Actor, 3*sys.Shards)
	for i := range readers {
		if i == len(readers)/2 {
			engine.Heat()
		}
		readers[i] = locktest.NewActor(t)
		readers[i].Do(func() { repeat(1+i%3, m.RLock) })
	}
	ids, _ := engine.Readers(len(readers))
	locktest.Equal(t, "the readers that diagnostics see", len(ids), len(readers))
	_, ok := engine.Readers(len(readers) - 1)
	locktest.Equal(t, "whether they are fewer", ok, false)
	locktest.Panics(t, synchronized.ErrNotOwner, m.RUnlock)

	writer := locktest.Go(t, func() { m.Do(nothing) }).Blocks()
	for i, reader := range readers {
		reader.Do(func() {
			m.RLock()
			locktest.Equal(t, "ReadHoldCount", m.ReadHoldCount(), 2+i%3)
			repeat(2+i%3, m.RUnlock)
		})
	}
	writer.Wait()
}
