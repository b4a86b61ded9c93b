// Package settings reads the SYNCHRONIZED environment variable.
package settings

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Settings are the values that SYNCHRONIZED can set.
type Settings struct {
	NoBias bool // bias=0: no bias and no membarrier call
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
		if err := s.set(strings.TrimSpace(name), strings.TrimSpace(value)); err != nil {
			problems = append(problems, fmt.Errorf("ignoring %q in SYNCHRONIZED: %w", pair, err))
		}
	}
	return s, problems
}

func (s *Settings) set(name, value string) error {
	if name != "bias" {
		return errors.New("the only setting is bias")
	}
	on, err := strconv.ParseBool(value)
	if err != nil {
		return errors.New("want bias=0 or bias=1")
	}
	s.NoBias = !on
	return nil
}
