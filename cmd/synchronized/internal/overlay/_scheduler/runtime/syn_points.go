package runtime

// Much of the standard library synchronizes only to fill caches, and so does more in the
// first test than in a later one. If that took steps or drew random numbers, a test would
// not run alone as it does in its suite. So such code has no points, and draws elsewhere.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/goarch"
	"internal/stringslite"
	"unsafe"
)

const (
	// These pass an operation on for their caller.
	synRelays = "runtime/ internal/runtime/ sync/ time/"
	// These pass random numbers on for their caller.
	synChanceRelays = "math/ crypto/ maps/ slices/ iter/ reflect/ hash/maphash/ internal/sync/ encoding/binary/ io/ uuid/"
	// These run goroutines against each other, and so have points as the user's code does.
	synConcurrent = "context/ io/pipe.go log/ net/pipe.go net/http/ net/rpc/ database/sql/ expvar/"
	// These are caches within the packages above.
	synCaches = "sync/pool time/zoneinfo"
)

func synSchedulerAnswer(q synQuestion, function, file string, standard bool) synAnswer {
	switch {
	case !standard && synInLibrary(function) && !stringslite.HasSuffix(file, "_test.go"):
		return synNo // It spreads its work by address. See synLibraryPoint.
	case !standard || synUnder(file, synConcurrent):
		return synYes
	case synUnder(file, synCaches) || function == "sync.(*Once).doSlow":
		return synNo
	case q == synIsAtomic && !synUnder(file, "runtime/ sync/atomic/"):
		return synNo // It is part of an operation that has had its point.
	case synUnder(file, synRelays) || q == synIsSeeded && synUnder(file, synChanceRelays):
		return synAskCaller
	}
	return synNo
}

func synInLibrary(function string) bool {
	return synUnder(function, synLibrary+". "+synLibrary+"/internal/")
}

// synAskCallers puts a question to the frames of the calling goroutine.
//
//go:noinline
func synAskCallers(q synQuestion) bool {
	for fp := getfp(); fp != 0; fp = *(*uintptr)(unsafe.Pointer(fp)) {
		pc := *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
		// The stack may move during the call, but a frame keeps its distance from the top.
		depth := getg().stack.hi - fp
		if answer := synAsk(q, pc); answer != synAskCaller {
			return answer == synYes
		}
		fp = getg().stack.hi - depth
		if next := *(*uintptr)(unsafe.Pointer(fp)); next <= fp || next >= getg().stack.hi {
			break
		}
	}
	return false
}

//go:linkname synAtomic
func synAtomic(object uintptr, loads bool) {
	if loads {
		synPoint(wire.OpLoad, object)
	} else {
		synPoint(wire.OpAtomic, object)
	}
}

func synStarted() { synPoint(wire.OpGo, 0) }

// synUnheard notes a send that did not happen because nobody was receiving.
func synUnheard(c *hchan) { synTraceStep(wire.OpSendUnheard, uintptr(unsafe.Pointer(c))) }

func synUnheardSelect(cases []scase, sends int) {
	for _, c := range cases[:sends] {
		synUnheard(c.c)
	}
}

// SynchronizedSignal comes before a Cond's Signal or Broadcast.
func SynchronizedSignal(cond uintptr, waiters unsafe.Pointer) {
	synPoint(wire.OpSignal, cond)
	if l := (*notifyList)(waiters); l.wait.Load() == l.notify {
		synTraceStep(wire.OpSignalUnheard, cond)
	}
}
