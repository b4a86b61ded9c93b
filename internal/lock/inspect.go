package lock

import (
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
	v.Holds = v.Word.holds()
	if v.Word.Biased() {
		if r := l.liveBias(); r != nil {
			v.Holds = int(r.validHolds())
		}
	}
	if q := l.queue(); q != nil {
		v.Holds += q.spilled.Get()
		v.Entering, v.Waiting = q.entrants.Len()+q.roused.Get(), q.waiting()+q.awaiters.Len()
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

// Place returns the lock's [watch.Description.Place].
func (l *Lock) Place() uint64 { return uint64(l.Address()) }

// Describe describes the lock. typ is the name of the type by which its user knows it.
func (l *Lock) Describe(typ string) watch.Description {
	return watch.Description{Place: l.Place(), Type: typ, Class: l.Class().Watched()}
}

// Traced is Describe for a [watch.Tracer], which also needs a note to keep with the lock.
// It gives the lock a record of its own to hold that note.
func (l *Lock) Traced(typ string) watch.Description {
	own := l.record.Load()
	if !own.isOwn(l) {
		latch := l.latch()
		own = l.ownRecord()
		latch.Unlock()
	}
	return watch.Description{Place: l.Place(), Type: typ, Class: own.class.Load().Watched(), Note: &own.note}
}
