//go:build unix

package faulttest

import (
	"maps"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"
)

// An increment is one call of Do, whose section reads a counter and writes it
// back one higher.
type increment struct {
	process, worker   int
	key               string
	called, returned  int64
	token             int64
	read              int
	accepted, refused bool   // the write; neither if there was none
	context           result // of the section, when it wrote
	result            result
}

func (inc increment) operation() porcupine.Operation {
	return porcupine.Operation{ClientId: inc.process*workers + inc.worker, Input: inc, Call: inc.called, Return: inc.returned}
}

type state struct {
	value   int
	token   int64
	process int
}

// model says that each call is one atomic increment, or had no effect. The fence
// must not hide a broken lock, so a refused write is allowed only to a section
// that was told of its loss.
var model = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byKey := make(map[string][]porcupine.Operation)
		for _, op := range history {
			key := op.Input.(increment).key
			byKey[key] = append(byKey[key], op)
		}
		return slices.Collect(maps.Values(byKey))
	},
	Init: func() any { return state{} },
	Step: func(before, input, _ any) (bool, any) {
		s, inc := before.(state), input.(increment)
		if !inc.accepted {
			return inc.result == lost || inc.result == unknown || inc.result == unreachable && inc.token == 0, s
		}
		fresh := inc.token > s.token || inc.token == s.token && inc.process == s.process
		return fresh && inc.read == s.value && inc.result != unreachable, state{s.value + 1, inc.token, inc.process}
	},
}

func TestModelCatchesPlantedFaults(t *testing.T) {
	first := increment{process: 1, called: 1, returned: 4, token: 5, accepted: true, result: ok}
	good := increment{process: 2, called: 2, returned: 6, token: 7, read: 1, accepted: true, result: ok}
	for name, plant := range map[string]func(*increment){
		"":                          func(*increment) {},
		"lost update":               func(inc *increment) { inc.read = 0 },
		"stale write accepted":      func(inc *increment) { inc.token = 4 },
		"token shared by processes": func(inc *increment) { inc.token = 5 },
		"loss not reported":         func(inc *increment) { inc.accepted, inc.refused = false, true },
		"ran though unreachable":    func(inc *increment) { inc.result = unreachable },
		"out of real-time order":    func(inc *increment) { inc.called, inc.returned = -2, -1 },
	} {
		second := good
		plant(&second)
		if passed := porcupine.CheckOperations(model, []porcupine.Operation{first.operation(), second.operation()}); passed != (name == "") {
			t.Errorf("history with fault %q: passed = %v", name, passed)
		}
	}
}
