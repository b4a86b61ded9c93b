// Package settings reads the SYNCHRONIZED environment variable.
package settings

import (
	"errors"
	"fmt"
	"os"
	"strconv"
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

// Parse reads name=value pairs that commas or spaces separate, whatever their
// letter case. The last value for a name wins. Each pair that can't be read
// changes nothing and yields one error.
func Parse(text string) (s Settings, problems []error) {
	for _, pair := range split(text) {
		name, value, _ := strings.Cut(strings.ToLower(pair), "=")
		if next, err := s.with(strings.TrimSpace(name), strings.TrimSpace(value)); err != nil {
			problems = append(problems, fmt.Errorf("ignoring %q in SYNCHRONIZED: %w", pair, err))
		} else {
			s = next
		}
	}
	return s, problems
}

// split returns the pairs in text. A space ends a pair only if the next word is
// a name with its "=", so "check = 1" is one pair, and so is "stall=1m 30s".
func split(text string) (pairs []string) {
	for part := range strings.SplitSeq(text, ",") {
		words, start := strings.Fields(part), 0
		for i := 1; i <= len(words); i++ {
			if i == len(words) || startsPair(words[i:]) {
				pairs, start = append(pairs, strings.Join(words[start:i], " ")), i
			}
		}
	}
	return pairs
}

func startsPair(words []string) bool {
	return strings.Index(words[0], "=") > 0 || len(words) > 1 && strings.HasPrefix(words[1], "=")
}

func (s Settings) with(name, value string) (Settings, error) {
	on, err := strconv.ParseBool(value)
	if err != nil {
		err = fmt.Errorf("want %[1]s=0 or %[1]s=1", name)
	}
	switch name {
	case "bias":
		s.NoBias = !on
	case "check":
		s.Check = on
	case "stalls":
		s.Stalls = on
	case "profile":
		s.Profile = on
	case "reportonly":
		s.ReportOnly = on
	case "stall":
		if s.StallAfter, err = time.ParseDuration(value); err != nil || s.StallAfter <= 0 {
			err = errors.New("want a time above zero with its unit, such as stall=5s or stall=200ms")
		}
	default:
		err = errors.New("the settings are bias, check, profile, reportonly, stall and stalls")
	}
	return s, err
}
