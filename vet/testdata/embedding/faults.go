package embedding

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/vet/testdata/embedding/base"
)

type (
	Base   struct{ n int }
	Middle struct{ *Base }
	Sub    struct{ Middle }
)

func (b *Base) Inc() { synchronized.Do(b, func() { b.n++ }) }

func (s *Sub) Dec() { synchronized.Do(s, func() { s.n-- }) } // want `Do on s doesn't exclude the sections on its embedded Base, which has a monitor of its own; embed a Monitor in Base`

type Gauge struct{ *base.Counter }

func (g *Gauge) Reset() {
	synchronized.Enter(g) // want `Enter on g doesn't exclude the sections on its embedded Counter`
	defer synchronized.Exit(g)
	g.N = 0
}

type (
	Task struct{ n int }
	Job  struct{ Task }
)

func (*Task) Do(f func()) { go f() }

type Deeper struct {
	synchronized.Mutex // want `the Do of the embedded Mutex hides that of Job`
	Job
}

type AsDeep struct {
	synchronized.RWMutex // want `the Do of the embedded RWMutex hides that of Task`
	Task
}
