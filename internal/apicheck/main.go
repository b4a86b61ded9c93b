// Apicheck fails if the exported API has a break since a release that the changelog
// doesn't name. Run it from the repository's root, with apidiff on the PATH:
//
//	apicheck COMMIT PACKAGE...
//
// Each PACKAGE is a directory of the release.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: apicheck COMMIT PACKAGE...")
		os.Exit(2)
	}
	if err := check(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func check(release string, dirs []string) error {
	text, err := os.ReadFile("CHANGELOG.md")
	if err != nil {
		return err
	}
	old, err := os.MkdirTemp("", "apicheck")
	if err != nil {
		return err
	}
	defer os.RemoveAll(old)
	if _, err := run(".", "git", "archive", "-o", filepath.Join(old, "release.tar"), release); err != nil {
		return fmt.Errorf("the release must be in this clone; if that is shallow, run git fetch --unshallow: %w", err)
	}
	if _, err := run(old, "tar", "-xf", "release.tar"); err != nil {
		return err
	}

	log, record := parseChangelog(string(text)), filepath.Join(old, "package.api")
	var unnamed []string
	for _, dir := range dirs {
		if _, err := run(filepath.Join(old, dir), "apidiff", "-w", record, "."); err != nil {
			return err
		}
		breaks, err := run(dir, "apidiff", "-incompatible", record, ".")
		if err != nil {
			return err
		}
		pkg := path.Base(path.Join("synchronized", dir))
		for line := range strings.Lines(breaks) {
			if !log.names(pkg, line) {
				unnamed = append(unnamed, pkg+" "+strings.TrimSpace(line))
			}
		}
	}
	if len(unnamed) > 0 {
		return errors.New(`CHANGELOG.md needs an entry with the name in backquotes, and "Upgrade:", for each of these breaks:` +
			"\n" + strings.Join(unnamed, "\n"))
	}
	return nil
}

// run returns the command's standard output.
func run(dir, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s in %s: %w", name, dir, err)
	}
	return string(out), nil
}
