package sys

// An ID names whoever holds a lock. It fits in [IDBits] bits and is never zero.
// The lower half of that range is for goroutines, and the upper for the rest.
type ID uint64

const (
	// IDBits is the width of an ID.
	IDBits = 48
	// Anonymous holds a lock on behalf of no goroutine.
	Anonymous ID = 1 << (IDBits - 1)
)

var lastID Uint64

// NewID returns an ID that no goroutine has and no other call returns.
func NewID() ID { return Anonymous + ID(lastID.Add(1)) }

// IsGoroutine reports whether id is the number of a goroutine.
func (id ID) IsGoroutine() bool { return id != 0 && id < Anonymous }
