package vet

import (
	"slices"
	"testing"
)

func TestCommentsCanNameEveryCheck(t *testing.T) {
	var names []string
	for _, a := range append(defaults(), Guesses()...) {
		names = append(names, a.Name)
	}
	if !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(checkNames))) {
		t.Errorf("the checks are %v, but comments know %v", names, checkNames)
	}
}
