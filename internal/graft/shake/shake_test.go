package shake

import (
	"testing"
	"time"
)

func TestDelaysAreFewShortAndSpreadOverThePoints(t *testing.T) {
	const salts, sites, hot = 64, 20, 100_000
	delayed := map[uint32]bool{}
	for i := range uint64(salts) {
		salt, first, inLoop := mix(i), 0, 0
		for site := range uint32(sites) {
			if delay, _ := choose(salt, site, 1); delay > 0 {
				delayed[site] = true
				first++
			}
		}
		for visit := range uint64(hot) {
			delay, _ := choose(salt, 0, visit+1)
			if delay > 3*time.Millisecond {
				t.Fatalf("a delay of %v", delay)
			} else if delay > 0 {
				inLoop++
			}
		}
		if first == sites || inLoop > 40 {
			t.Errorf("salt %d delays %d of %d points, and %d of %d visits to one", i, first, sites, inLoop, hot)
		}
	}
	if len(delayed) != sites {
		t.Errorf("only %d of %d points are ever delayed", len(delayed), sites)
	}
}

func TestASleeperWaitsForThoseWhoAreDelayed(t *testing.T) {
	defer func(old error) { seedErr = old }(seedErr)
	seedErr = nil
	delayed.Add(1)
	defer delayed.Add(-1)
	start := time.Now()
	if CatchUp(); time.Since(start) < allowance {
		t.Errorf("it waited %v, which is less than a test's delays may take", time.Since(start))
	}
}
