package swap

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	_ "github.com/go-synchronized/synchronized" // It offers the source.
	"github.com/go-synchronized/synchronized/internal/source"
)

const (
	module   = "github.com/go-synchronized/synchronized"
	language = "go1.26" // that the library is written in
)

// The copy must ask nothing of a project. So it requires no module, and its go
// line is the last that doesn't bind the modules that import it; each file
// raises its own language version.
const (
	libraryGoMod = "module " + module + "\n\ngo 1.20\n"
	installRelay = "package synchronized\n\nimport \"" + module + "/internal/graft/relay\"\n\nvar _ = relay.Install()\n"
)

var grafts = strings.NewReplacer(
	`"github.com/petermattis/goid"`, `"`+module+`/internal/graft/goid"`,
	`"golang.org/x/sys/unix"`, `"`+module+`/internal/graft/unix"`,
	`"`+module+`/internal/graft/sync"`, `"`+syncPackage+`"`,
)

// A project's code imports these, so in the copy they are moved out of internal.
const (
	syncPackage     = module + "/graft/sync"
	hookPackage     = module + "/graft/hook"
	testHookPackage = module + "/graft/testhook"
)

// placeInCopy returns where the copy has one of the library's files.
func placeInCopy(name string) string {
	moved := strings.TrimPrefix(name, "internal/")
	if slices.Contains([]string{syncPackage, hookPackage, testHookPackage}, path.Join(module, path.Dir(moved))) {
		return moved
	}
	return name
}

var buildLine = regexp.MustCompile(`(?m)^//go:build ([^\r\n]*)`)

// adapt returns a file of the library as the copy has it.
func adapt(text string) string {
	text = grafts.Replace(text)
	m := buildLine.FindStringSubmatch(text)
	if m == nil {
		return "//go:build " + language + "\n\n" + text
	}
	// The project may have a build tag of the same name as our own.
	constraint := strings.ReplaceAll(m[1], "explore", "synchronized.explore")
	return strings.Replace(text, m[0], "//go:build "+language+" && ("+constraint+")", 1)
}

// libraryFiles returns the text of each file in the copy, which has no tests.
func libraryFiles() (map[string]string, error) {
	embedded := source.Files()
	files := map[string]string{"go.mod": libraryGoMod}
	err := fs.WalkDir(embedded, ".", func(name string, d fs.DirEntry, err error) error {
		if path.Base(name) == "testdata" {
			return fs.SkipDir
		}
		if err != nil || d.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := embedded.ReadFile(name)
		name = placeInCopy(name)
		if files[name] = string(text); path.Ext(name) == ".go" || path.Ext(name) == ".s" {
			files[name] = adapt(files[name])
		}
		return err
	})
	files["source.go"] = adapt(installRelay) // in place of the file that does the embedding
	return files, err
}

// unpackLibrary returns a directory in cache that has the copy. The directory
// is the same for each run, or else the build cache would be of no use.
func unpackLibrary(cache string) (dir string, err error) {
	files, err := libraryFiles()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%q %q\n", name, files[name])
	}
	dir = filepath.Join(cache, fmt.Sprintf("%.8x", hash.Sum(nil)))
	for name, text := range files {
		if err := ensure(filepath.Join(dir, name), []byte(text)); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// ensure makes file hold text, while other runs may be reading it.
func ensure(file string, text []byte) error {
	if have, err := os.ReadFile(file); err == nil && bytes.Equal(have, text) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(file), ".new")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(text)
	if err := errors.Join(err, f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), file)
}
