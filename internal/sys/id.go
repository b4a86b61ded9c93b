package sys

// An ID names whoever holds a lock. It fits in [IDBits] bits and is never zero. Its top two
// bits tell three sorts apart. A goroutine's ID is its number. An explicit owner holds
// locks in place of a goroutine. A proxy holds what a goroutine has taken for any goroutine
// to release.
type ID uint64

// IDBits is the width of an ID.
const IDBits = 48

const (
	ownerBit ID = 1 << (IDBits - 1)
	proxyBit ID = 1 << (IDBits - 2)
)

var lastOwner Uint64

// NewID returns an explicit owner's ID, which no other call returns.
func NewID() ID { return ownerBit | ID(lastOwner.Add(1)) }

// Proxy returns the proxy of the goroutine id.
func (id ID) Proxy() ID { return id | proxyBit }

// IsOwner reports whether id came from NewID.
func (id ID) IsOwner() bool { return id&ownerBit != 0 }

// IsProxy reports whether id came from Proxy.
func (id ID) IsProxy() bool { return id&proxyBit != 0 }

// Principal returns the goroutine behind a proxy, and any other id as it is.
func (id ID) Principal() ID { return id &^ proxyBit }

// Number returns the goroutine's or the owner's number.
func (id ID) Number() uint64 { return uint64(id &^ (ownerBit | proxyBit)) }
