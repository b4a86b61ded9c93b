package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-synchronized/synchronized/internal/graft/relay"
)

// writeProfile makes one lock profile of those that the test binaries have left.
func (r *run) writeProfile(goSucceeded bool) error {
	if r.profile == "" {
		return nil
	}
	entries, err := os.ReadDir(filepath.Dir(r.file))
	if err != nil {
		return err
	}
	var parts []string
	for _, e := range entries {
		if path := filepath.Join(filepath.Dir(r.file), e.Name()); strings.HasPrefix(path, r.file+relay.ProfileSuffix) {
			parts = append(parts, path)
		}
	}
	var profile []byte
	switch len(parts) {
	case 0:
		if goSucceeded {
			return errors.New("-sync.profile: no tests ran as far as the audit, so there is no profile")
		}
	case 1:
		profile, err = os.ReadFile(parts[0])
	default:
		var stderr strings.Builder
		merge := exec.Command("go", append([]string{"tool", "pprof", "-proto", "-symbolize=none"}, parts...)...)
		merge.Env = append(merge.Environ(), "GOEXPERIMENT="+r.ownExperiment) // Or the tool would be compiled again.
		merge.Stderr = &stderr
		if profile, err = merge.Output(); err != nil {
			err = fmt.Errorf("-sync.profile: go tool pprof: %w\n%s", err, &stderr)
		}
	}
	if err != nil {
		return err
	}
	return os.WriteFile(r.profile, profile, 0o666)
}
