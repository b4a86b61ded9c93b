//go:build unix

package faulttest

import (
	"maps"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"
)

// A visit is one call of Do, whose section reads a counter and writes it
// back one higher, or of RDo, whose section reads it twice.
type visit struct {
	process, worker   int
	key               string
	called, returned  int64
	token             int64
	read, reread      int
	accepted, refused bool   // the write or the reread; neither if there was none
	context           result // of the section, at that time
	result            result
	ran, notAcquired  bool // the second is the error's word on the first
}

func (v visit) operation() porcupine.Operation {
	return porcupine.Operation{ClientId: v.process*workers + v.worker, Input: v, Call: v.called, Return: v.returned}
}

type state struct {
	value   int
	token   int64 // the last writer's
	readers int64 // the highest of their tokens
}

// model says that each call is one atomic increment or read, or had no effect, and that
// its error tells whether its section ran. The fence must not hide a broken lock, so only
// a section that gave up or was told of its loss may be refused by the store.
var model = newModel(step)

// lossless is model for a history in which no hold may be lost, and no call turned away.
var lossless = newModel(func(s state, v visit) (bool, state) {
	legal, next := step(s, v)
	return legal && v.result != lost && !v.notAcquired, next
})

func newModel(step func(state, visit) (bool, state)) porcupine.Model {
	return porcupine.Model{
		Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
			byKey := make(map[string][]porcupine.Operation)
			for _, op := range history {
				key := op.Input.(visit).key
				byKey[key] = append(byKey[key], op)
			}
			return slices.Collect(maps.Values(byKey))
		},
		Init: func() any { return state{} },
		Step: func(before, input, _ any) (bool, any) { return step(before.(state), input.(visit)) },
	}
}

func step(s state, v visit) (bool, state) {
	switch {
	case v.result != unknown && v.ran == v.notAcquired:
		return false, s
	case !v.accepted:
		return !v.ran || v.result == lost || v.result == gaveUp || v.result == unknown, s
	case v.read != s.value:
		return false, s
	case reads(v.worker):
		s.readers = max(s.readers, v.token)
		return v.token > s.token && v.reread == s.value, s
	}
	return v.token > s.token && v.token > s.readers, state{s.value + 1, v.token, s.readers}
}

func TestModelCatchesPlantedFaults(t *testing.T) {
	first := visit{process: 1, called: 1, returned: 4, token: 5, ran: true, accepted: true, result: ok}
	good := visit{process: 2, called: 2, returned: 6, token: 7, read: 1, ran: true, accepted: true, result: ok}
	for name, plant := range map[string]func(*visit){
		"":                         func(*visit) {},
		"lost update":              func(v *visit) { v.read = 0 },
		"stale write accepted":     func(v *visit) { v.token = 4 },
		"token shared by sections": func(v *visit) { v.token, v.process = 5, 1 },
		"late write accepted":      func(v *visit) { v.read, v.result = 0, gaveUp },
		"loss not reported":        func(v *visit) { v.accepted, v.refused = false, true },
		"ran though not acquired":  func(v *visit) { v.result, v.notAcquired = unreachable, true },
		"didn't run, and not told": func(v *visit) { v.result, v.ran, v.accepted = lost, false, false },
		"out of real-time order":   func(v *visit) { v.called, v.returned = -2, -1 },
	} {
		second := good
		plant(&second)
		if passed := porcupine.CheckOperations(model, []porcupine.Operation{first.operation(), second.operation()}); passed != (name == "") {
			t.Errorf("history with fault %q: passed = %v", name, passed)
		}
	}
}

func TestLosslessModelCatchesALoss(t *testing.T) {
	history := []porcupine.Operation{visit{called: 1, returned: 2, token: 5, ran: true, accepted: true, result: lost}.operation()}
	if !porcupine.CheckOperations(model, history) || porcupine.CheckOperations(lossless, history) {
		t.Error("only the lossless model should refuse a lost hold")
	}
}

func TestModelCatchesPlantedFaultsOfReaders(t *testing.T) {
	before := visit{process: 1, called: 1, returned: 4, token: 5, ran: true, accepted: true, result: ok}
	good := visit{process: 2, worker: firstIn(reader), called: 2, returned: 8, token: 7, read: 1, reread: 1, ran: true, accepted: true, result: ok}
	after := visit{process: 3, called: 5, returned: 9, token: 9, read: 1, ran: true, accepted: true, result: ok}
	for name, plant := range map[string]func(*visit){
		"":                            func(*visit) {},
		"a write in between":          func(v *visit) { v.reread = 2 },
		"an old value":                func(v *visit) { v.read, v.reread = 0, 0 },
		"token of the writer before":  func(v *visit) { v.token = 5 },
		"token of the writer after":   func(v *visit) { v.token = 9 },
		"overtaken, and not told":     func(v *visit) { v.accepted, v.refused = false, true },
		"ran though etcd had refused": func(v *visit) { v.result, v.notAcquired = alarmed, true },
	} {
		reader := good
		plant(&reader)
		if passed := porcupine.CheckOperations(model, []porcupine.Operation{before.operation(), reader.operation(), after.operation()}); passed != (name == "") {
			t.Errorf("history with fault %q: passed = %v", name, passed)
		}
	}
}
