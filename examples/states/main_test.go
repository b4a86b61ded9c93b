package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryStateIsShown(t *testing.T) {
	var out strings.Builder
	run(&out)
	var states []string
	for _, match := range regexp.MustCompile(`\t(\w+), .*owner:\d+ .*holds:\d`).FindAllStringSubmatch(out.String(), -1) {
		states = append(states, match[1])
	}
	const want = "biasable biased biased biased thin unlocked thin inflated inflated inflated unlocked"
	if got := strings.Join(states, " "); got != want {
		t.Errorf("states are %q, want %q:\n%s", got, want, &out)
	}
}
