package lock

import (
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A View is a lock as it was at one moment.
type View struct {
	Word                     mark.Word
	Holds, Entering, Waiting int
	Class                    *Class
}

// Inspect reads the lock without changing it.
func (l *Lock) Inspect() View {
	q := l.latch()
	defer q.Unlock()
	v := View{
		Word:     l.load(),
		Entering: entrants(q).Len(),
		Waiting:  waitSet(q).Len() + awaiters(q).Len(),
		Class:    l.Class(),
	}
	if v.Word.Is(mark.Biased) {
		v.Holds = l.biasedHolds()
	} else {
		v.Holds = l.holdsIn(v.Word)
	}
	return v
}

// Held reports whether anyone holds the lock.
func (l *Lock) Held() bool {
	if w := l.load(); !w.Is(mark.Biased) {
		return w.Held()
	}
	return l.Inspect().Holds > 0
}

// Holder implements [waits.Lock]. A lock that anyone waits for isn't biased.
func (l *Lock) Holder() sys.ID {
	if w := l.load(); w.Held() {
		return w.Owner()
	}
	return 0
}

// Readers implements [waits.Lock].
func (*Lock) Readers() []sys.ID { return nil }

type (
	monitorSubject Lock
	mutexSubject   Lock
)

func (s *monitorSubject) Describe() waits.Description { return (*Lock)(s).describe("Monitor") }
func (s *mutexSubject) Describe() waits.Description   { return (*Lock)(s).describe("Mutex") }

func (l *Lock) describe(typ string) waits.Description {
	return waits.Description{Lock: l.Name(typ)}
}
