package lock

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A subject is a Lock as a [watch.Subject]. A lock doesn't store its kind, so each kind has
// a type of its own that supplies the name, and converting a pointer to one allocates
// nothing.
type subject struct{ Lock }

type (
	mutexSubject   struct{ subject }
	monitorSubject struct{ subject }
	guardSubject   struct{ subject }
)

func (*subject) Readers(int) ([]sys.ID, bool) { return nil, true }
func (*subject) Reads(sys.ID) bool            { return false }

func (s *mutexSubject) Describe() watch.Description   { return s.Lock.Describe(Mutex.String()) }
func (s *monitorSubject) Describe() watch.Description { return s.Lock.Describe(Monitor.String()) }
func (s *guardSubject) Describe() watch.Description   { return s.Lock.Describe(Guard.String()) }

// Subject returns l as observers see a lock of this kind.
func (l *Lock) Subject(kind Kind) watch.Subject {
	switch kind {
	case Monitor:
		return (*monitorSubject)(unsafe.Pointer(l))
	case Guard:
		return (*guardSubject)(unsafe.Pointer(l))
	}
	return (*mutexSubject)(unsafe.Pointer(l))
}
