package lock

import (
	"math/rand/v2"
	"testing"
)

func TestPassesNeverOutnumberThoseWhoKeptTheirPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var l leeway
	ahead, passed, kept := 0, 0, 0
	for range 10_000 {
		n := 2 + random.IntN(20)
		leads := l.leads(n, ahead)
		switch {
		case ahead == 0 && !leads:
			t.Fatal("waiters with nobody ahead were not woken")
		case ahead > 0 && leads:
			passed += n
		default:
			kept += n
			ahead += n
		}
		if passed > kept {
			t.Fatalf("%d passed, and %d kept their place", passed, kept)
		}
		ahead = max(ahead-random.IntN(15), 0)
	}
	if passed < kept/4 {
		t.Errorf("only %d passed, and %d kept their place", passed, kept)
	}
}
