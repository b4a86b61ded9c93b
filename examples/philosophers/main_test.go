package main

import (
	"strings"
	"testing"
)

func TestEveryoneEatsTwice(t *testing.T) {
	var out strings.Builder
	dine(&out)
	first, second, _ := strings.Cut(out.String(), "with DoAll")
	if !strings.Contains(first, "synchronized: deadlock\n3 goroutines") || strings.Contains(second, "deadlock") {
		t.Errorf("want a deadlock in the first meal alone:\n%s", &out)
	}
	for _, name := range philosophers {
		if ate := name + " eats."; strings.Count(first, ate) != 1 || strings.Count(second, ate) != 1 {
			t.Errorf("%s should eat once at each meal:\n%s", name, &out)
		}
	}
}
