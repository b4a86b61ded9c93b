package main

import (
	"regexp"
	"strings"
)

// A changelog is the set of names that stand in backquotes in an entry with an upgrade step.
type changelog map[string]bool

var (
	// An entry is an item of a list: a line that starts with a dash, and the indented lines after it.
	entry  = regexp.MustCompile(`(?m)^- .*(\n[ \t]+.*)*`)
	quoted = regexp.MustCompile("`([^`]*)`")
	// Apidiff writes a method as (*Keyed[K]).Lock, where the changelog has Keyed.Lock.
	decoration = regexp.MustCompile(`[(*)]|\[.*\]`)
	subject    = regexp.MustCompile(`^- (.*?)(: |, method set of )`)
)

func parseChangelog(text string) changelog {
	log := changelog{}
	for _, e := range entry.FindAllString(text, -1) {
		if !strings.Contains(e, "Upgrade:") {
			continue
		}
		for _, name := range quoted.FindAllStringSubmatch(e, -1) {
			log[name[1]] = true
		}
	}
	return log
}

// names reports whether log names the break that apidiff has found in pkg and written as line.
func (log changelog) names(pkg, line string) bool {
	match := subject.FindStringSubmatch(line)
	if match == nil {
		return false
	}
	name := decoration.ReplaceAllString(match[1], "")
	return log[name] || log[pkg+"."+name]
}
