package testing

import (
	"runtime"
	"slices"
)

var synState struct {
	scheduled bool
	names     []string       // of all the tests and examples, whichever of them run
	rounds    map[string]int // how often each has begun, as under -count

	// Under the scheduler, top-level parallel tests take turns, so that each runs as it
	// does alone. The last of them to pause closes this when it has ended.
	lastTurn chan struct{}
}

func synTesting(m *M) {
	synState.scheduled = runtime.SynchronizedTesting()
	if !synState.scheduled {
		return
	}
	synState.rounds = map[string]int{}
	for _, t := range m.tests {
		synState.names = append(synState.names, t.Name)
	}
	for _, f := range m.fuzzTargets {
		synState.names = append(synState.names, f.Name)
	}
	for _, e := range m.examples {
		synState.names = append(synState.names, e.Name)
	}
}

func synTested() { runtime.SynchronizedTested() }

func synBegin(name string) {
	runtime.SynchronizedTestBegin(name)
	if synState.scheduled {
		runtime.SynchronizedSeedTest(name, slices.Index(synState.names, name), synState.rounds[name])
		synState.rounds[name]++
	}
}

func synEnd(failed bool) { runtime.SynchronizedTestEnd(failed) }

func synIsTop(c *common) bool { return c.level == 1 && !c.isSynctest }

func synBeginTest(c *common) {
	runtime.SynchronizedTestOwn()
	if synIsTop(c) {
		synBegin(c.name)
	}
}

func synEndTest(c *common) {
	if synIsTop(c) {
		synEnd(c.Failed())
	}
	if c.synTurn != nil {
		close(c.synTurn)
	}
}

// synPause returns what a test that has called Parallel must call before it goes on.
func synPause(t *T) (resume func()) {
	if !synState.scheduled || !synIsTop(&t.common) {
		return func() {}
	}
	before := synState.lastTurn
	t.synTurn = make(chan struct{})
	synState.lastTurn = t.synTurn
	place, round := len(synState.names)+slices.Index(synState.names, t.name), -synState.rounds[t.name]
	return func() {
		if before != nil {
			<-before
		}
		runtime.SynchronizedSeedTest(t.name, place, round)
	}
}
