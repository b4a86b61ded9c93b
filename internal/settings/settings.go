// Package settings reads the SYNCHRONIZED environment variable.
package settings

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// Settings are the values that SYNCHRONIZED can set.
type Settings struct {
	NoBias bool // bias=0: no bias and no membarrier call
	Diagnostics
}

// Diagnostics are the settings that a program can change as it runs.
type Diagnostics struct {
	Check      bool          // check=1
	StallAfter time.Duration // stall=5s; zero stands for the default
	ReportOnly bool          // reportonly=1
	Stalls     bool          // stalls=1
	NoStalls   bool          // stalls=0
	Profile    bool          // profile=1
}

// Env holds the settings that the process started with.
var Env = load()

func load() Settings {
	s, problems := Parse(os.Getenv("SYNCHRONIZED"))
	for _, err := range problems {
		fmt.Fprintln(os.Stderr, "synchronized:", err)
	}
	return s
}

// Parse reads name=value pairs that commas, semicolons or spaces separate, whatever
// their letter case and quotes. A name alone turns its setting on, and the last value
// for a name wins. Each pair that can't be read changes nothing and yields one error.
func Parse(text string) (s Settings, problems []error) {
	for _, pair := range split(text) {
		name, value, valued := strings.Cut(strings.ToLower(strings.ReplaceAll(pair, " ", "")), "=")
		if !valued {
			value = "on"
		}
		if next, err := s.with(name, value); err != nil {
			problems = append(problems, fmt.Errorf("ignoring %q in SYNCHRONIZED: %w", pair, err))
		} else {
			s = next
		}
	}
	return s, problems
}

// An env file or a unit file may keep the quotes that a shell would have removed.
var punctuation = strings.NewReplacer(`"`, " ", "'", " ", "`", " ", "“", " ", "”", " ", "‘", " ", "’", " ", ";", ",")

// split returns the pairs in text. A space ends a pair unless the next word can only
// be part of it, so "check = 1" is one pair, and so is "stall=1m 30s".
func split(text string) (pairs []string) {
	for part := range strings.SplitSeq(punctuation.Replace(text), ",") {
		words, start := strings.Fields(part), 0
		for i := 1; i <= len(words); i++ {
			if i == len(words) || !continuesPair(words[i-1], words[i:]) {
				pairs, start = append(pairs, strings.Join(words[start:i], " ")), i
			}
		}
	}
	return pairs
}

func continuesPair(previous string, rest []string) bool {
	word := strings.ToLower(rest[0])
	if strings.Index(word, "=") > 0 || len(rest) > 1 && strings.HasPrefix(rest[1], "=") {
		return false // It is a name.
	}
	_, isSwitch := switches[word]
	_, asTime := time.ParseDuration(word)
	_, asUnit := time.ParseDuration("1" + word)
	return strings.HasSuffix(previous, "=") || word[0] == '=' || isSwitch || asTime == nil || asUnit == nil
}

var switches = map[string]bool{
	"1": true, "t": true, "true": true, "on": true, "yes": true,
	"0": false, "f": false, "false": false, "off": false, "no": false,
}

func (s Settings) with(name, value string) (_ Settings, err error) {
	on, ok := switches[value]
	if !ok {
		err = fmt.Errorf("want %[1]s=on or %[1]s=off, and a comma before the next setting", name)
	}
	switch name {
	case "bias":
		s.NoBias = !on
	case "check":
		s.Check = on
	case "stalls":
		s.Stalls, s.NoStalls = on, !on
	case "profile":
		s.Profile = on
	case "reportonly":
		s.ReportOnly = on
	case "stall":
		if s.StallAfter, err = time.ParseDuration(value); err != nil || s.StallAfter <= 0 {
			err = errors.New("want a time above zero with its unit, such as stall=5s or stall=200ms")
		}
	default:
		err = errors.New("want name=value, where the names are bias, check, profile, reportonly, stall and stalls")
	}
	return s, err
}
