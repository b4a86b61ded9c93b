package main

import "testing"

func TestSwapChangesOnlyTheImportOfSync(t *testing.T) {
	const rest = "\n\t\"sync/atomic\"\n)\n\n// \"sync\"\nconst name = \"sync\"\n"
	const ours = `"` + library + `/sync"`
	got, err := swapImport("p.go", "package p\n\nimport (\n\t\"sync\"\n\tstd `sync`"+rest)
	if want := "package p\n\nimport (\n\t" + ours + "\n\tstd " + ours + rest; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestIntervalHasTheSignTestsRanks(t *testing.T) {
	for n, want := range map[int][2]float64{6: {1, 6}, 9: {2, 8}, 15: {4, 12}, 100: {40, 61}} {
		var ranks []float64
		for i := range n {
			ranks = append(ranks, float64(n-i))
		}
		if low, high := interval(ranks); [2]float64{low, high} != want {
			t.Errorf("%d values: got ranks %v and %v, want %v", n, low, high, want)
		}
	}
}
