package runtime

// This file takes chance out of the program: random numbers, the order of maps, what pools
// keep, and the number of processors.

import (
	"internal/abi"
	"unsafe"
)

// synNoise is the stream for the standard library's draws, which vary with what it has cached.
var synNoise uint64

// synRand is rand for the program's goroutines.
//
//go:noinline
func synRand() uint64 {
	if synAskCallers(synIsSeeded) {
		return synDraw(&getg().syn.schedule.chance)
	}
	return synDraw(&synNoise)
}

// SynchronizedEntropy fills b in the operating system's place, if the scheduler is on.
func SynchronizedEntropy(b []byte) bool {
	if !getg().syn.schedule.on {
		return false
	}
	stream := synRand()
	for i := range b {
		b[i] = byte(synDraw(&stream))
	}
	return true
}

// synHash hashes a map's key. Addresses differ from run to run, and with them would the
// order of a map such as a context's children. So a key with pointers goes to typehash,
// which is patched to call synHashPointer.
//
//go:linkname synHash
func synHash(t *abi.MapType, key unsafe.Pointer, seed uintptr) uintptr {
	if t.Key.Pointers() && t.Key.Kind() != abi.String {
		return typehash(t.Key, key, seed)
	}
	return t.Hasher(key, seed)
}

func synIsPointer(t *_type) bool {
	return t.Kind() == abi.Pointer || t.Kind() == abi.Chan || t.Kind() == abi.UnsafePointer
}

// synHashPointer hashes the pointer at p by its object's tag: a number that is drawn from the seed
// when the object is first hashed, and that it keeps for life.
func synHashPointer(p unsafe.Pointer, seed uintptr) uintptr {
	addr := *(*uintptr)(p)
	// Every hash draws, needed or not. If only the first did, the stream would depend on whether
	// an earlier test had hashed the object.
	fresh := rand()
	tag, ok := synTag(addr, synKindHash, func() uint64 { return fresh })
	if !ok && addr != 0 {
		tag = uint64(addr - firstmoduledata.text) // A static object keeps its offset wherever the program is loaded.
	}
	return uintptr(synMix(tag, uint64(seed)))
}

// synClearPools empties each sync.Pool when the program calls GC. Other collections come at
// moments that the seed doesn't decide, so they leave the pools alone.
func synClearPools() {
	if getg().syn.schedule.on && poolcleanup != nil {
		mp := acquirem()
		poolcleanup()
		releasem(mp)
	}
}

// synProcessors is what GOMAXPROCS returns. It and NumCPU are the same on every machine.
var synProcessors = synCPUs

const synCPUs = 4

func synSetProcessors(n int) int {
	old := synProcessors
	if n > 0 {
		synProcessors = n
	}
	return old
}
