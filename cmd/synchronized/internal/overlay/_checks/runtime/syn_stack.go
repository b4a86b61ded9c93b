package runtime

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/abi"
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

// A synTrace is the innermost return addresses of a goroutine.
type synTrace struct {
	hash     uint64 // 0 until it is needed
	n        uint8
	physical bool // each address stands for the calls that are inlined there too
	pcs      [24]uintptr
}

// capture follows frame pointers where it can, which is many times as fast as unwinding.
//
//go:noinline
func (t *synTrace) capture() {
	t.hash, t.physical = 0, !tracefpunwindoff() && !getg().m.hasCgoOnStack()
	if t.physical {
		t.n = uint8(fpTracebackPCs(unsafe.Pointer(getfp()), t.pcs[:]))
	} else {
		t.n = uint8(callers(1, t.pcs[:]))
	}
}

func (t *synTrace) id() uint64 {
	if t.hash == 0 {
		t.hash = synHashStack(t.pcs[:t.n])
	}
	return t.hash
}

// logged returns the trace's id, once the log has the trace.
func (t *synTrace) logged() uint64 { return synLogStack(t.id(), t.pcs[:t.n], t.physical) }

func synHashStack(pcs []uintptr) (hash uint64) {
	for _, pc := range pcs {
		hash = (hash<<7 | hash>>57 + uint64(pc)) * 0x9e3779b97f4a7c15
	}
	return synMix(hash, wire.Stack)
}

func synLogStack(id uint64, pcs []uintptr, physical bool) uint64 {
	if synKnows(id) {
		return id
	}
	for _, pc := range pcs {
		synLogAddress(pc)
	}
	synOpenRecord(wire.Stack)
	synNumbers(id, synBit(physical), uint64(len(pcs)))
	for _, pc := range pcs {
		synNumber(uint64(pc))
	}
	synCloseRecord()
	synLearn(id)
	return id
}

func synLogAddress(pc uintptr) {
	key := synMix(uint64(pc), wire.Address)
	f := findfunc(pc - 1)
	if synKnows(key) || !f.valid() {
		return
	}
	synOpenRecord(wire.Address)
	synNumber(uint64(pc))
	for u, frame := newInlineUnwinder(f, pc-1); frame.valid(); frame = u.next(frame) {
		file, line := u.fileLine(frame)
		_, standard := synStandard(file)
		if name := u.srcFunc(frame).name(); name != "" {
			synString(name)
			synString(file)
			synNumbers(uint64(line), synBit(standard))
		}
	}
	synString("")
	synCloseRecord()
	synLearn(key)
}

const synLibrary = "github.com/go-synchronized/synchronized"

// synLatchers are the library's packages that use package sync to sleep, or to guard their own data.
const synLatchers = synLibrary + "/internal/sys. " + synLibrary + "/internal/park. " + synLibrary + "/internal/diag/"

// synRoot starts the names of the standard library's files. Under -trimpath it is empty.
var synRoot string

func synFindRoot() {
	pc := abi.FuncPCABIInternal(synFindRoot)
	file, _ := funcline1(findfunc(pc), pc, false)
	synRoot = stringslite.TrimSuffix(file, "runtime/syn_stack.go")
}

// synStandard reports whether a file is the standard library's, and gives its name there.
func synStandard(file string) (name string, ok bool) {
	name, ok = stringslite.CutPrefix(file, synRoot)
	if !ok || stringslite.HasSuffix(name, "_test.go") {
		return name, false
	}
	top, _ := synCut(name, '/')
	for tops := synStandardTops; tops != ""; {
		var next string
		next, tops = synCut(tops, ' ')
		if next == top {
			return name, true
		}
	}
	return name, false
}

// A synQuestion asks on whose behalf an operation is done. It goes from the innermost
// frame outwards until one answers.
type synQuestion uint8

const (
	synIsUsers  synQuestion = iota // the user's code, and not the standard library, is the caller
	synIsLatch                     // the library is the caller, for its own purposes
	synIsPoint                     // the scheduler may switch here
	synIsAtomic                    // the same, for an atomic operation
	synIsSeeded                    // a random number comes from the goroutine's own stream
	synQuestions
)

type synAnswer uint8

const (
	synAskCaller synAnswer = iota
	synNo
	synYes
)

// synAnswers caches, for a return address, that address and then two bits for each question.
// A miss takes microseconds, so each set has two entries, lest two busy addresses evict each other.
var synAnswers [1 << 13][2]atomic.Uint64

func synAnswerSet(pc uintptr) *[2]atomic.Uint64 {
	return &synAnswers[uint64(pc)*0x9e3779b97f4a7c15>>51]
}

// synRecall is the part of synAsk that is small enough to be inlined.
func synRecall(q synQuestion, pc uintptr) (answer synAnswer, known bool) {
	entry := synAnswerSet(pc)[0].Load()
	return synAnswer(entry >> (2 * q & 15) & 3), entry>>16 == uint64(pc)
}

func synAsk(q synQuestion, pc uintptr) synAnswer {
	set := synAnswerSet(pc)
	entry := set[0].Load()
	if entry>>16 != uint64(pc) {
		entry = set[1].Load()
	}
	if entry>>16 != uint64(pc) {
		entry = uint64(pc) << 16
		for q := range synQuestions {
			entry |= uint64(synAnswerAt(q, pc)) << (2 * q)
		}
		set[1].Store(set[0].Load())
		set[0].Store(entry)
	}
	return synAnswer(entry >> (2 * q) & 3)
}

func synAnswerAt(q synQuestion, pc uintptr) synAnswer {
	f := findfunc(pc - 1)
	if !f.valid() {
		return synNo
	}
	for u, frame := newInlineUnwinder(f, pc-1); frame.valid(); frame = u.next(frame) {
		file, _ := u.fileLine(frame)
		function := u.srcFunc(frame).name()
		name, standard := synStandard(file)
		answer := synYes
		switch {
		case file == "<autogenerated>":
			answer = synAskCaller
		case q != synIsUsers && q != synIsLatch:
			answer = synSchedulerAnswer(q, function, name, standard)
		case standard && synUnder(name, "runtime/ sync/"):
			answer = synAskCaller
		case standard || q == synIsLatch && !synUnder(function, synLatchers):
			answer = synNo
		}
		if answer != synAskCaller {
			return answer
		}
	}
	return synAskCaller
}

// synUnder reports whether name starts with one of the prefixes, which spaces separate.
func synUnder(name, prefixes string) bool {
	for prefixes != "" {
		var prefix string
		prefix, prefixes = synCut(prefixes, ' ')
		if stringslite.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

func (t *synTrace) ask(q synQuestion) bool {
	for _, pc := range t.pcs[:t.n] {
		if answer := synAsk(q, pc); answer != synAskCaller {
			return answer == synYes
		}
	}
	return false
}
