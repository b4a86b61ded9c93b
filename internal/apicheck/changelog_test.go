package main

import (
	"strings"
	"testing"
)

func TestABreakNeedsItsOwnNameAndAnUpgradeStep(t *testing.T) {
	text := "New: `Prose`. Upgrade: none.\n\n" +
		"- `Gone` and `cluster.Options.TTL` are gone,\n  and so is `Keyed.Len`.\n  Upgrade: use `Keyed`.\n" +
		"- `Stepless` is gone.\n" +
		"- Something else. Upgrade: rebuild.\n"
	for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
		log := parseChangelog(text)
		for _, c := range []struct {
			pkg, line string
			want      bool
		}{
			{"sync", "- Gone: removed", true},
			{"cluster", "- Options.TTL: changed from int to time.Duration", true},
			{"synchronized", "- (*Keyed[K]).Len: removed", true},
			{"synchronized", "- (*Keyed[K]).Lock: removed", false},
			{"prom", "- Options.TTL: removed", false},
			{"sync", "- Go: removed", false},
			{"sync", "- Stepless: removed", false},
			{"sync", "- Prose: removed", false},
			{"sync", "a line that can't be read", false},
		} {
			if got := log.names(c.pkg, c.line); got != c.want {
				t.Errorf("in %s, %q is named: %t, want %t", c.pkg, c.line, got, c.want)
			}
		}
	}
}
