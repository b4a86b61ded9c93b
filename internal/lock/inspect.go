package lock

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A View is a lock as it was at one moment.
type View struct {
	Word                              Word
	Holds, Readers, Entering, Waiting int
	Class                             *Class
}

// Inspect reads the lock without changing it.
func (l *Lock) Inspect() View {
	defer l.latch().Unlock()
	v := View{Word: l.load(), Class: l.Class()}
	if v.Holds = v.Word.holds(); v.Word.Biased() {
		if r := l.liveBias(); r != nil {
			v.Holds = int(r.validHolds())
		}
	}
	if q := l.queue(); q != nil {
		v.Holds += q.spilled.Get()
		v.Entering, v.Waiting = q.entrants.Len(), q.waitSet.Len()+q.awaiters.Len()
	}
	return v
}

// Held reports whether anyone holds the lock.
func (l *Lock) Held() bool {
	if w := l.load(); !w.Biased() {
		return !w.free()
	}
	return l.Inspect().Holds > 0
}

// Holder implements part of [watch.Subject].
func (l *Lock) Holder() sys.ID {
	w := l.load()
	if w.Biased() {
		if r := l.record.Load(); !r.favours(l, w.Owner()) || r.validHolds() == 0 {
			return 0
		}
	}
	return w.Owner()
}

// Place is as in [watch.Lock].
func (l *Lock) Place() uint64 { return uint64(l.Address()) }

// Describe describes the lock, which its user knows as a typ.
func (l *Lock) Describe(typ string) watch.Lock {
	return watch.Lock{Place: l.Place(), Type: typ, Class: l.Class().Watched()}
}

// Traced is Describe for a [watch.Tracer].
func (l *Lock) Traced(typ string) watch.Lock {
	own := l.record.Load()
	if !own.isOwn(l) {
		latch := l.latch()
		own = l.ownRecord()
		latch.Unlock()
	}
	return watch.Lock{Place: l.Place(), Type: typ, Class: own.class.Load().Watched(), Note: &own.note}
}

// A subject is a Lock that its user knows by the name of its kind.
type subject struct{ Lock }

type (
	mutexSubject   struct{ subject }
	monitorSubject struct{ subject }
	guardSubject   struct{ subject }
)

func (*subject) Readers(int) ([]sys.ID, bool) { return nil, true }
func (*subject) Reads(sys.ID) bool            { return false }

func (s *mutexSubject) Describe() watch.Lock   { return s.Lock.Describe(Mutex.String()) }
func (s *monitorSubject) Describe() watch.Lock { return s.Lock.Describe(Monitor.String()) }
func (s *guardSubject) Describe() watch.Lock   { return s.Lock.Describe(Guard.String()) }

// Subject returns l as a lock of this kind.
func (l *Lock) Subject(kind Kind) watch.Subject {
	switch kind {
	case Monitor:
		return (*monitorSubject)(unsafe.Pointer(l))
	case Guard:
		return (*guardSubject)(unsafe.Pointer(l))
	}
	return (*mutexSubject)(unsafe.Pointer(l))
}
