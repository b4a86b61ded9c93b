package runtime

// This file decides which code has points, by the frames of the goroutine that does an operation.
//
// Much of the standard library synchronizes only to fill caches, and so does more in the
// first test than in a later one. If that took steps or drew random numbers, a test would
// not run alone as it does in its suite. So such code has no points, and draws from synNoise.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/goarch"
	"internal/stringslite"
	"unsafe"
)

// Each of these lists prefixes of files under GOROOT/src.
const (
	// synRelays do an operation on behalf of their caller, whose frame decides.
	synRelays = "runtime/ internal/runtime/ sync/ time/"
	// synChanceRelays draw random numbers on behalf of their caller.
	synChanceRelays = "math/ crypto/ maps/ slices/ iter/ reflect/ hash/maphash/ internal/sync/ encoding/binary/ io/ uuid/"
	// synConcurrent run goroutines against each other, and so have points as the user's code does.
	synConcurrent = "context/ io/pipe.go log/ net/pipe.go net/http/ net/rpc/ database/sql/ expvar/"
	// synCaches are caches within the relays.
	synCaches = "sync/pool time/zoneinfo"
)

// synSchedulerAnswer answers one of the scheduler's questions for one frame; see synQuestion.
func synSchedulerAnswer(q synQuestion, function, file string, standard bool) synAnswer {
	switch {
	case !standard && synInLibrary(function) && !stringslite.HasSuffix(file, "_test.go"):
		return synNo // Its steps would depend on addresses, which vary. See synLibraryPoint.
	case !standard || synUnder(file, synConcurrent):
		return synYes
	case synUnder(file, synCaches) || function == "sync.(*Once).doSlow":
		return synNo
	case q == synIsAtomic && !synUnder(file, "runtime/ sync/atomic/"):
		return synNo // This atomic operation is inside another, such as Lock, which has had its point.
	case synUnder(file, synRelays) || q == synIsSeeded && synUnder(file, synChanceRelays):
		return synAskCaller
	}
	return synNo
}

func synInLibrary(function string) bool {
	return synUnder(function, synLibrary+". "+synLibrary+"/internal/")
}

// synAskCallers puts a question to the frames of the calling goroutine, from the innermost
// outwards, until one answers. It reports whether that answer is yes.
//
//go:noinline
func synAskCallers(q synQuestion) bool {
	for fp := getfp(); fp != 0; fp = *(*uintptr)(unsafe.Pointer(fp)) {
		pc := *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
		answer, known := synRecall(q, pc)
		if !known {
			// The stack may move during the call, but a frame keeps its distance from the top.
			depth := getg().stack.hi - fp
			answer = synAsk(q, pc)
			fp = getg().stack.hi - depth
		}
		if answer != synAskCaller {
			return answer == synYes
		}
		if next := *(*uintptr)(unsafe.Pointer(fp)); next <= fp || next >= getg().stack.hi {
			break
		}
	}
	return false
}

// synAtomic is the point before an operation of package sync/atomic.
//
//go:linkname synAtomic
func synAtomic(object uintptr, loads bool) {
	if loads {
		synPoint(wire.OpLoad, object)
	} else {
		synPoint(wire.OpAtomic, object)
	}
}

// synGoPoint comes after a go statement, not before it, so that the new goroutine may run first.
func synGoPoint() { synPoint(wire.OpGo, 0) }

// synUnheard notes, for the story, a send that did not happen because nobody was receiving.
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
