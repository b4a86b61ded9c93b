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

// Parse reads comma-separated name=value pairs, whatever their letter case and
// the spaces around them. The last value for a name wins. Each pair that can't
// be read changes nothing and yields one error.
func Parse(text string) (s Settings, problems []error) {
	for pair := range strings.SplitSeq(text, ",") {
		if pair = strings.TrimSpace(pair); pair == "" {
			continue
		}
		name, value, _ := strings.Cut(strings.ToLower(pair), "=")
		if next, err := s.with(strings.TrimSpace(name), strings.TrimSpace(value)); err != nil {
			problems = append(problems, fmt.Errorf("ignoring %q in SYNCHRONIZED: %w", pair, err))
		} else {
			s = next
		}
	}
	return s, problems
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
	case "reportonly":
		s.ReportOnly = on
	case "stall":
		if s.StallAfter, err = time.ParseDuration(value); err != nil || s.StallAfter <= 0 {
			err = errors.New("want a time above zero with its unit, such as stall=5s or stall=200ms")
		}
	default:
		err = errors.New("the settings are bias, check, stall and reportonly")
	}
	return s, err
}
