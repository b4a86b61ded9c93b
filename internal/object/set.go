package object

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Member of a set is an object's monitor, or one of the library's other locks.
type Member struct {
	ID
	mode watch.Mode
}

// These values stand in ID.typ for a member that is not an object's monitor.
var mutex, rwMutex, rwMonitor = unsafe.Pointer(new(byte)), unsafe.Pointer(new(byte)), unsafe.Pointer(new(byte))

// Mutex returns l as a member.
func Mutex(l *lock.Lock) Member { return Member{ID: ID{unsafe.Pointer(l), mutex}} }

// RWMutex returns a side of l as a member.
func RWMutex(l *rw.Mutex, mode watch.Mode) Member {
	return Member{ID{unsafe.Pointer(l), rwMutex}, mode}
}

// RWMonitor returns a side of l as a member.
func RWMonitor(l *rw.Monitor, mode watch.Mode) Member {
	return Member{ID{unsafe.Pointer(l), rwMonitor}, mode}
}

// DoAll calls f with all of set held by id. It sorts set, into an order that is
// the same for every caller.
func DoAll(ctx context.Context, set []Member, id sys.ID, f func() error) error {
	slices.SortFunc(set, func(a, b Member) int { return cmp.Or(a.compare(b.ID), cmp.Compare(a.mode, b.mode)) })
	set = slices.CompactFunc(set, func(a, b Member) bool { return a.ID == b.ID }) // A write sorts before a read, and so is kept.
	return watch.DoSet(ctx, id, len(set),
		func(i int) error { return set[i].enter(ctx, id) },
		func(i int) { set[i].exit(id) },
		f)
}

func (m Member) enter(ctx context.Context, id sys.ID) error {
	switch {
	case m.typ == mutex:
		return (*lock.Lock)(m.addr).Acquire(ctx, id, lock.Mutex)
	case m.typ == rwMutex && m.mode == watch.Read:
		return (*rw.Mutex)(m.addr).RLockContext(ctx)
	case m.typ == rwMutex:
		return (*rw.Mutex)(m.addr).LockContext(ctx)
	case m.typ == rwMonitor:
		return (*rw.Monitor)(m.addr).Acquire(ctx, id, m.mode)
	}
	return m.Enter(ctx, id)
}

func (m Member) exit(id sys.ID) {
	switch {
	case m.typ == mutex:
		(*lock.Lock)(m.addr).Unlock(lock.UnlockSlow)
	case m.typ == rwMutex && m.mode == watch.Read:
		(*rw.Mutex)(m.addr).RUnlock(rw.RUnlockSlow)
	case m.typ == rwMutex:
		(*rw.Mutex)(m.addr).Unlock()
	case m.typ == rwMonitor:
		(*rw.Monitor)(m.addr).Relinquish(id, m.mode)
	default:
		m.Exit(id)
	}
}
