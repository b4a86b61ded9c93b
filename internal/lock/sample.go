package lock

import "github.com/go-synchronized/synchronized/internal/sys"

// samplers count how often a goroutine takes each of three paths, so that the costly work
// of earning a faster mode is done only now and then. Goroutines share samplers by ID.
type samplers struct {
	entries, barriers, overlaps sys.Hint
	lastKey                     sys.Hint
	_                           [sys.CacheLine - 32]byte // The linker aligns by 32 bytes, so a further field could share a line.
}

const (
	samplerCount = 1024
	samplePeriod = 251 // a prime, so that each lock in a loop gets its share
)

var allSamplers [samplerCount]samplers

func samplersOf(id sys.ID) *samplers { return &allSamplers[id%samplerCount] }

// sample adds one to a sampler, and reports true once in samplePeriod calls.
func sample(sampler *sys.Hint) bool {
	n := sampler.Get() + 1
	if n >= samplePeriod {
		n = 0
	}
	sampler.Set(n)
	return n == 0
}

// SampleOverlap counts that the reader id has met another reader, and reports true now and
// then, when the caller should check whether the readers are worth spreading.
func SampleOverlap(id sys.ID) bool { return sample(&samplersOf(id).overlaps) }

// LastKey returns where id can note the hash of the key that it has just locked. Other
// goroutines share the place, so the hash is only a guess.
func LastKey(id sys.ID) *sys.Hint { return &samplersOf(id).lastKey }
