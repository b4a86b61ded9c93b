package order

import (
	"math/rand/v2"
	"testing"
)

type label struct {
	from, to, origin uint64
	dead             map[uint64]bool
	alsoHeld         uint8 // a set
}

func (l label) Excludes(other label) bool { return l.alsoHeld&other.alsoHeld != 0 }
func (l label) Covers(other label) bool   { return l.alsoHeld&^other.alsoHeld == 0 }
func (l label) Meet(other label) label    { l.alsoHeld &= other.alsoHeld; return l }

func (l label) Gone() bool     { return l.dead[l.from] || l.dead[l.to] }
func (l label) Origin() uint64 { return l.origin }

func reaches(edges []label, from, to uint64, seen map[uint64]bool) bool {
	seen[from] = true
	for _, e := range edges {
		if e.from == from && !e.Gone() && !seen[e.to] && reaches(edges, e.to, to, seen) {
			return true
		}
	}
	return from == to
}

func TestAgreesWithAPlainSearch(t *testing.T) {
	cycles := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		g, dead := New[label](40), map[uint64]bool{}
		for range 150 {
			l := label{random.Uint64N(25), random.Uint64N(25), random.Uint64N(3), dead, 0}
			if random.IntN(30) == 0 {
				dead[l.from] = true
			}
			if l.from == l.to || l.Gone() || g.Covers(l.from, l.to, l) {
				continue
			}
			cycle := g.Add(l.from, l.to, l)
			var others []label // It may just have forgotten some.
			for _, e := range g.byAge[:len(g.byAge)-1] {
				if e.state == ranked || e.labels[0].from == l.to && e.labels[0].to == l.from {
					others = append(others, e.labels[0])
				}
			}
			if want := reaches(others, l.to, l.from, map[uint64]bool{}); want != (cycle != nil) {
				t.Fatalf("seed %d: adding %v gave %v", seed, l, cycle)
			}
			for i, e := range cycle {
				if e.Gone() || e.to != cycle[(i+1)%len(cycle)].from {
					t.Fatalf("seed %d: %v is no cycle", seed, cycle)
				}
			}
			cycles += min(len(cycle), 1)
		}
	}
	if cycles < 100 {
		t.Errorf("only %d cycles were tried", cycles)
	}
}

// closes reports whether edges lead from one vertex to another with no lock held twice.
func closes(edges []label, from, to uint64, alsoHeld uint8, seen uint64) bool {
	for _, e := range edges {
		if e.from == from && from != to && e.alsoHeld&alsoHeld == 0 && seen&(1<<e.to) == 0 && closes(edges, e.to, to, alsoHeld|e.alsoHeld, seen|1<<from) {
			return true
		}
	}
	return from == to
}

func TestTheFirstCycleWithNoCommonLockIsFound(t *testing.T) {
	found, excuses := 0, 0
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 1))
		g := New[label](100)
		var all []label
		for range 30 {
			l := label{from: random.Uint64N(6), to: random.Uint64N(6), alsoHeld: uint8(random.UintN(8) | random.UintN(8))}
			if l.from == l.to {
				continue
			}
			cycle, want := g.Add(l.from, l.to, l), closes(all, l.to, l.from, l.alsoHeld, 0)
			if want != (cycle != nil) {
				t.Fatalf("seed %d: adding %v to %v gave %v", seed, l, all, cycle)
			}
			if all = append(all, l); want {
				found++
				break
			}
		}
		excuses += g.excused
	}
	if found < 500 || excuses < 500 {
		t.Errorf("only %d cycles and %d excused edges were tried", found, excuses)
	}
}

func TestFreshVerticesCostLittleAndAreForgotten(t *testing.T) {
	const limit, n = 1000, 50_000
	g := New[label](limit)
	add := func(from, to, origin uint64) []label { return g.Add(from, to, label{from, to, origin, nil, 0}) }
	add(10, 11, 0)
	for i := range uint64(n) {
		// 1 and 2 each come to have many neighbours on both sides.
		before, between, after := 100+3*i, 101+3*i, 102+3*i
		add(1, between, 1)
		add(between, 2, 2)
		add(before, 1, 3)
		add(2, after, 4)
		if len(g.edges) > limit || len(g.vertices) > 2*limit {
			t.Fatalf("the graph has %d edges and %d vertices", len(g.edges), len(g.vertices))
		}
	}
	if g.steps > n {
		t.Errorf("%d rounds took %d steps", n, g.steps)
	}
	if len(add(11, 10, 5)) != 2 {
		t.Error("the flood washed out an edge of another origin")
	}
}
