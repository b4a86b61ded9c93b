package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const library = "github.com/go-synchronized/synchronized"

// A side says whose locks a project uses.
type side string

const (
	standard side = "sync"
	swapped  side = "ours"
)

// A variant is one side's copy of a project. Its folder is a module with the
// pinned requirements, in which the copy replaces the project.
type variant struct {
	project
	root string
	side side
}

func (v variant) dir() string    { return filepath.Join(v.root, v.name+"."+string(v.side)) }
func (v variant) source() string { return filepath.Join(v.dir(), "source") }

// layouts is how many orders of its functions each side is linked in. Where the linker happens
// to put a loop can change its time by more than the lock does.
const layouts = 9

func (v variant) binary(layout int) string {
	return filepath.Join(v.dir(), fmt.Sprintf("test%d.exe", layout))
}

// build makes a fresh copy and compiles the tests of its top package, in each layout.
func (v variant) build() error {
	if err := v.copy(); err != nil {
		return err
	}
	for layout := range layouts {
		flags := fmt.Sprintf("-ldflags=-w -randlayout=%d", layout) // The linker takes 0 for its usual order.
		if _, err := output(v.dir(), "go", "test", "-c", "-vet=off", flags, "-o", v.binary(layout), v.module); err != nil {
			return err
		}
	}
	return nil
}

func (v variant) copy() error {
	repo, err := output("", "go", "list", "-m", "-f", "{{.Dir}}", library)
	if err != nil {
		return fmt.Errorf("run this in the repository's bench folder: %w", err)
	}
	pinned := filepath.Join(repo, "bench", "real", "pinned")
	description, err := output(pinned, "go", "mod", "download", "-json", v.module)
	if err != nil {
		return err
	}
	var cached struct{ Dir, GoMod string }
	if err := json.Unmarshal([]byte(description), &cached); err != nil {
		return err
	}
	// A project from before modules has a go.mod only in the cache's records.
	goMod, err := os.ReadFile(cached.GoMod)
	if err != nil {
		return err
	}
	err = errors.Join(
		os.RemoveAll(v.dir()),
		os.CopyFS(v.dir(), os.DirFS(pinned)),
		os.CopyFS(v.source(), os.DirFS(cached.Dir)),
		os.WriteFile(filepath.Join(v.source(), "go.mod"), goMod, 0o666))
	if err != nil {
		return err
	}
	if _, err := output(v.dir(), "go", "mod", "edit", "-replace", library+"="+repo, "-replace", v.module+"=./source"); err != nil {
		return err
	}
	return v.rewrite()
}

// rewrite makes the project's edits and, on our side, the swap. It fails if
// either finds nothing to change.
func (v variant) rewrite() error {
	var edited, changed bool
	err := filepath.WalkDir(v.source(), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		old, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		text, isTest := string(old), strings.HasSuffix(path, "_test.go")
		if isTest {
			text = strings.NewReplacer(v.edits...).Replace(text)
			edited = edited || text != string(old)
		}
		if v.side == swapped {
			if text, err = swapImport(path, text); err != nil {
				return err
			}
			changed = changed || !isTest && text != string(old)
		}
		return os.WriteFile(path, []byte(text), 0o666)
	})
	switch {
	case err != nil:
		return err
	case len(v.edits) > 0 && !edited:
		return fmt.Errorf("%s: its edits match none of its tests", v.name)
	case v.side == swapped && !changed:
		return fmt.Errorf("%s does not import sync", v.name)
	}
	return nil
}

// swapImport returns a Go file's text with our sync imported in place of the
// standard one.
func swapImport(path, text string) (string, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, text, parser.ImportsOnly)
	if err != nil {
		return "", err
	}
	for _, spec := range slices.Backward(file.Imports) {
		if name, _ := strconv.Unquote(spec.Path.Value); name == "sync" {
			start := files.Position(spec.Path.Pos()).Offset
			text = text[:start] + strconv.Quote(library+"/sync") + text[start+len(spec.Path.Value):]
		}
	}
	return text, nil
}

// output runs a command in dir with checks off, and returns its standard
// output. An error holds all that the command printed.
func output(dir, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "SYNCHRONIZED=", "GOWORK=off")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
